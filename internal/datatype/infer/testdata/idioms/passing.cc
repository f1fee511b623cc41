// Without optimisation, DWARF places no parameter in a register, and only the ABI's rules tell which holds what.
struct Keeper { long decoy, wage; };

// Its own copy constructor keeps a Ticket out of registers, which moves the other arguments along.
struct Ticket {
    Ticket() {}
    Ticket(const Ticket &other) : number(other.number) {}
    long number;
};
Ticket issue(Keeper *) { return Ticket(); }

// want after_hidden_result: wage
extern "C" long after_hidden_result(void *keeper) {
    issue((Keeper *)keeper);
    return ((Keeper *)keeper)->wage;
}

int main() { return 0; }
