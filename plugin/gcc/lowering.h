/* Between the files that lower one body. */
#ifndef RACETYPE_LOWERING_H
#define RACETYPE_LOWERING_H

#include "adapter.h"

/* operands.cc */
class operands
{
  public:
    operands(ir_body *body, function *fn, arena *scratch);
    /* Null for what has no value that we follow, or no address. */
    term value(tree operand);
    term address(tree reference);
    term comparison(tree_code code, tree left, tree right);
    /* Until the body is finished, a variable's block is known by GCC's index. */
    uint32_t new_var(basic_block block, bool is_pointer)
    {
        list_push(lasting(), &m_body->vars,
                  {block ? (uint32_t)block->index : 0, is_pointer, nullptr});
        return m_body->vars.count - 1;
    }
    void define(tree name, term meaning);
    /* NAME is defined by a call that has the variable VAR. */
    void note_result(tree name, uint32_t var)
    {
        entry_of(name)->result = var;
    }
    gphi *next_wanted_phi(uint32_t *var);
    static ir_decl *variable_of(tree name)
    {
        tree variable = SSA_NAME_VAR(name);
        return variable && !DECL_ARTIFICIAL(variable) ? decl_of(variable) : nullptr;
    }

    /* An outline has had to give up on the lesser or the greater of two keys. */
    bool has_lost_rank = false;

  private:
    term compute(tree name);
    term compute_assignment(gassign *assignment);
    term compute_internal(gcall *call);
    term convert(tree type, tree operand);
    term binary(tree_code code, tree type, tree left, tree right);

    struct entry {
        term meaning;
        uint32_t result;
    };
    entry *entry_of(tree name)
    {
        if (!m_entries)
            m_entries = NEW_ARRAY(m_scratch, entry, vec_safe_length(SSANAMES(m_fn)));
        return &m_entries[SSA_NAME_VERSION(name)];
    }

    struct wanted_phi {
        gphi *phi;
        uint32_t var;
    };
    ir_body *m_body;
    function *m_fn;
    arena *m_scratch;
    entry *m_entries = nullptr; /* By SSA version. */
    LIST(wanted_phi) m_phis = {};
    unsigned m_depth = 0;
};

/* blocks.cc: which of GCC's blocks a body has, and in what order. */
class block_order
{
  public:
    block_order(function *fn, arena *scratch);
    /* Leaves out each block that is not pinned, if all paths from it meet again or end. */
    void contract();
    void pin(unsigned index)
    {
        m_places[index].is_pinned = true;
    }
    /* Of the block with that index, or of the one that it leads to if it is left out. */
    uint32_t number_of(unsigned index) const
    {
        while (m_places[index].stand_in)
            index = m_places[index].stand_in;
        return m_places[index].number;
    }
    bool forks(basic_block block) const
    {
        return EDGE_COUNT(block->succs) > 1 && only_way_on(block) == ENTRY_BLOCK;
    }
    static const uint32_t NOWHERE = UINT32_MAX;

    LIST(basic_block) blocks;

  private:
    struct place {
        uint32_t number, stand_in;
        bool is_pinned;
    };
    unsigned only_way_on(basic_block block) const;

    place *m_places; /* By GCC's index. */
};

bool is_computed_goto(edge jump);
/* Exceptions and longjmp are not followed; a computed goto is. */
inline bool is_followed(edge jump)
{
    return jump->dest->index != EXIT_BLOCK &&
           (!(jump->flags & (EDGE_EH | EDGE_FAKE | EDGE_ABNORMAL)) || is_computed_goto(jump));
}

/* statements.cc and outline.cc: the instructions of one block after another. */
class statements
{
  public:
    statements(ir_body *body, function *fn, arena *scratch);
    ~statements()
    {
        delete m_rebinds;
    }
    /* Each gives LOWERED its instructions and, if it returns, its value. */
    void lower_block(basic_block block, ir_block *lowered);
    /* False if an outline would hide something. */
    bool outline_block(basic_block block, ir_block *lowered);
    bool outline_test(gimple *test, ir_block *lowered);

    operands values;

  private:
    ir_insn *add(ir_opcode opcode, location_t site, tree result);
    void hand_over(ir_block *lowered);
    ir_insn *access(ir_opcode opcode, tree reference, tree result);
    void read_bits(tree result, tree reference);
    void lower_assignment(gassign *assignment);
    void lower_select(gassign *assignment);
    term argument(tree operand);
    ir_insn *add_call(gcall *call, term_list arguments);
    void lower_call(gcall *call);
    void lower_asm(gasm *statement);
    void copy_params();
    void note_store(tree target);
    void add_note(ir_opcode opcode, tree pointer);
    void note_rebind(bool is_after);
    void note_assignment();
    bool outline_access(gassign *assignment);
    bool outline_call(gcall *call);
    bool outline_return(greturn *statement, ir_block *lowered);

    function *m_fn;
    ir_body *m_body;
    arena *m_scratch;
    rebind_map *m_rebinds;
    bool m_has_annotated_variables = false;
    basic_block m_block = nullptr;
    gimple *m_statement = nullptr;
    LIST(ir_insn) m_insns = {};
};

inline bool is_memory(tree operand)
{
    return DECL_P(operand) ||
           (REFERENCE_CLASS_P(operand) && TREE_CODE(get_base_address(operand)) != SSA_NAME);
}
bool is_assertion(gcall *call);
/* outline.cc: as far as can be told without looking at its statements. */
bool can_be_outlined(const ir_function *routine);
bool points_at_code_or_lock(tree type);
bool may_rank_locks(tree left, tree right);

#endif
