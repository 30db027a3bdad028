#pragma once

#include "ir/builder.h"
#include "ir/text/declarations.h"

namespace glassbox::ir::text {

// Reads one region, from its parameters to its closing brace, and checks it.
class RegionParser {
public:
    RegionParser(Tokens& tokens, const Declarations& declarations, NamedRegion& output)
        : tokens_(tokens),
          declarations_(declarations),
          region_(output.region),
          names_(output.names),
          builder_(region_) {}

    void read(const Token& name);

private:
    // What an op's text gives beside its attribute.
    struct Statement {
        Token keyword;
        Inst inst;
        std::vector<Token> operands;
    };
    // An edge's target may come later, and with it the types of the numbers among its arguments.
    struct PendingEdge {
        Token label;
        std::vector<std::pair<unsigned, Token>> numbers;
    };

    // In region_parser.cpp: blocks, edges and values.
    void beginBlock(const Token& label);
    void readParameters();
    void readStatement();
    void readEdge();
    StateMap readStateMap();
    void resolveEdges();
    void check() const;
    Token expectOperand();
    Value expectValue() { return values_.find(tokens_.expect(Token::Kind::Value, "a value, such as %x")); }
    Value append(const Inst& inst, const Token& place, std::string_view name = {});
    Inst constant(Type type, const Bits& bits);

    // In op_parser.cpp: one op.
    Inst readOp(const Token& keyword);
    Inst readLiteral(Op op);
    void readResults();
    bool readLeadingAttribute(Inst& inst);
    void readTrailingAttribute(Statement& statement);
    void readAccessMode(Inst& inst);
    void readPolicy(Statement& statement);
    void resolveOperands(Statement& statement);
    Type numberType(const Statement& statement, unsigned index) const;
    Type declaredType(const Inst& inst) const;
    void settleType(Statement& statement) const;

    Tokens& tokens_;
    const Declarations& declarations_;
    Region& region_;
    Names& names_;
    Builder builder_;
    Scope<Value> values_{"value"};
    Scope<BlockId> blocks_{"block"};
    std::vector<Position> opPositions_;
    std::vector<Position> blockPositions_;
    std::vector<PendingEdge> pendingEdges_;  // As Region::edges.
};

}  // namespace glassbox::ir::text
