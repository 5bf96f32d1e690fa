"""workers.py JOBS: threads that share a queue, a lock and the interpreter."""
import hashlib
import queue
import sys
import threading

jobs: "queue.Queue[int]" = queue.Queue()
lock = threading.Lock()
total = 0


def work() -> None:
    global total
    while (job := jobs.get()) >= 0:
        digest = hashlib.sha256(job.to_bytes(4, "big") * 1024).digest()
        part = sum(byte * i for i in range(20) for byte in digest)
        with lock:
            total += part


threads = [threading.Thread(target=work) for _ in range(4)]
for number in [*range(int(sys.argv[1])), *[-1] * len(threads)]:
    jobs.put(number)
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(total)
