/* A one-shot timer, and a session that uses it. Nothing here is annotated. */
void timer_arm(void (*expire)(void));
void timer_tick(void);

void session_heard_from(void);
