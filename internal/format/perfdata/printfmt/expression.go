package printfmt

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// expression works out a value from a payload. Numbers have 64 bits, with a sign.
type expression func(payload []byte) Value

// parser compiles C expressions. After a failure, its results must not be called.
type parser struct {
	tokens     []string
	fieldNamed func(string) Field
	depth      int
	failed     bool
}

// deepestNesting is several times that of the kernel's macros.
const deepestNesting = 200

func newParser(text string, fieldNamed func(string) Field) *parser {
	token := regexp.MustCompile(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\w+|->|<<|>>|[<>=!]=|&&|\|\||\S`)
	return &parser{tokens: token.FindAllString(text, -1), fieldNamed: fieldNamed}
}

func (p *parser) peek() string {
	if len(p.tokens) == 0 {
		return ""
	}
	return p.tokens[0]
}

func (p *parser) next() string {
	token := p.peek()
	p.tokens = p.tokens[min(1, len(p.tokens)):]
	return token
}

func (p *parser) accept(token string) bool {
	return p.peek() == token && p.next() == token
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail()
	}
}

// fail also drops the rest of the input, which ends every loop.
func (p *parser) fail() expression {
	p.failed, p.tokens = true, nil
	return constant(Value{})
}

func constant(v Value) expression { return func([]byte) Value { return v } }

// text reads string literals that stand side by side.
func (p *parser) text() string {
	var joined strings.Builder
	for isFirst := true; isFirst || strings.HasPrefix(p.peek(), `"`); isFirst = false {
		text, err := strconv.Unquote(p.next())
		if err != nil {
			p.fail()
		}
		joined.WriteString(text)
	}
	return joined.String()
}

func (p *parser) expression() expression {
	condition := p.binary(1)
	if !p.accept("?") {
		return condition
	}
	then := p.nested(p.expression)
	p.expect(":")
	otherwise := p.nested(p.expression)
	return func(payload []byte) Value {
		if v := condition(payload); v.Number != 0 || v.IsText {
			return then(payload)
		}
		return otherwise(payload)
	}
}

func (p *parser) nested(parse func() expression) expression {
	if p.depth++; p.depth > deepestNesting {
		return p.fail()
	}
	defer func() { p.depth-- }()
	return parse()
}

// binary reads operands that are joined by operators of at least some precedence.
func (p *parser) binary(least int) expression {
	result := p.unary()
	for precedenceOf(p.peek()) >= least {
		left, operator := result, p.next()
		right := p.binary(precedenceOf(operator) + 1)
		result = func(payload []byte) Value {
			return Value{Number: calculate(left(payload).Number, operator, right(payload).Number)}
		}
	}
	return result
}

func (p *parser) unary() expression {
	operator := p.peek()
	if !slices.Contains([]string{"-", "+", "~", "!"}, operator) {
		return p.operand()
	}
	p.next()
	operand := p.nested(p.unary)
	return func(payload []byte) Value {
		switch number := operand(payload).Number; operator {
		case "~":
			return Value{Number: ^number}
		case "!":
			return Value{Number: truth(number == 0)}
		default:
			return Value{Number: calculate(0, operator, number)}
		}
	}
}

func (p *parser) operand() expression {
	if strings.HasPrefix(p.peek(), `"`) {
		return constant(Value{Text: p.text(), IsText: true})
	}
	switch token := p.next(); token {
	case "(":
		return p.nested(p.castOrGroup)
	case "REC":
		p.expect("->")
		return p.field()
	case "__get_str", "__get_rel_str":
		p.expect("(")
		defer p.expect(")")
		return p.field()
	case "__print_flags", "__print_flags_u64":
		return p.nested(func() expression { return p.names(true) })
	case "__print_symbolic", "__print_symbolic_u64":
		return p.nested(func() expression { return p.names(false) })
	default:
		if letter, err := strconv.Unquote(token); err == nil && letter != "" {
			return constant(Value{Number: int64(letter[0])})
		}
		number, err := strconv.ParseUint(strings.TrimRight(token, "uUlL"), 0, 64)
		if err != nil {
			return p.fail()
		}
		return constant(Value{Number: int64(number)})
	}
}

func (p *parser) field() expression {
	read, index := p.fieldNamed(p.next()), constant(Value{Number: -1})
	if read == nil {
		return p.fail()
	}
	if p.accept("[") {
		index = p.nested(p.expression)
		p.expect("]")
	}
	return func(payload []byte) Value { return read(payload, index(payload).Number) }
}

// castOrGroup reads what follows an opening parenthesis.
func (p *parser) castOrGroup() expression {
	if len(p.tokens) > 2 && p.tokens[0] == "REC" && p.tokens[1] == ")" { // a macro's (REC)->field
		p.tokens = p.tokens[2:]
		p.expect("->")
		return p.field()
	}
	length := slices.IndexFunc(p.tokens, func(token string) bool { return token != "*" && !isIdentifier(token) })
	if length <= 0 || p.tokens[length] != ")" {
		defer p.expect(")")
		return p.expression()
	}
	bits, isSigned := integerType(p.tokens[:length])
	p.tokens = p.tokens[length+1:]
	operand := p.unary()
	return func(payload []byte) Value {
		v := operand(payload)
		v.Number = narrow(v.Number, bits, isSigned)
		return v
	}
}

func isIdentifier(token string) bool {
	first := token[0]
	return first == '_' || 'a' <= first && first <= 'z' || 'A' <= first && first <= 'Z'
}

// integerType takes a type that it does not know for one of 64 bits.
func integerType(words []string) (bits int, isSigned bool) {
	has := func(names ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, strings.TrimPrefix(word, "__")) })
	}
	isSigned = !has("unsigned", "u8", "u16", "u32", "gfp_t")
	switch {
	case has("*", "long"):
	case has("char", "u8", "s8"):
		return 8, isSigned
	case has("short", "u16", "s16"):
		return 16, isSigned
	case has("int", "unsigned", "u32", "s32", "gfp_t"):
		return 32, isSigned
	}
	return 64, isSigned
}

// names reads the arguments of __print_flags or __print_symbolic.
func (p *parser) names(areFlags bool) expression {
	p.expect("(")
	subject, separator := p.expression(), ""
	if areFlags {
		p.expect(",")
		separator = p.text()
	}
	var table []Value
	for p.accept(",") && p.accept("{") {
		if p.accept("}") {
			continue
		}
		number := p.expression()
		p.expect(",")
		name := p.expression()
		if p.expect("}"); !p.failed && name(nil).IsText { // a null pointer ends the list
			table = append(table, Value{Number: number(nil).Number, Text: name(nil).Text})
		}
	}
	p.expect(")")
	return func(payload []byte) Value {
		if areFlags {
			return Value{Text: strings.Join(flagNames(table, subject(payload).Number), separator), IsText: true}
		}
		return Value{Text: symbolName(table, subject(payload).Number), IsText: true}
	}
}

func flagNames(table []Value, flags int64) (names []string) {
	for _, entry := range table {
		if entry.Number != 0 && flags&entry.Number == entry.Number {
			names, flags = append(names, entry.Text), flags&^entry.Number
		}
	}
	if flags != 0 {
		names = append(names, symbolName(nil, flags))
	}
	return names
}

func symbolName(table []Value, number int64) string {
	if i := slices.IndexFunc(table, func(entry Value) bool { return entry.Number == number }); i >= 0 {
		return table[i].Text
	}
	return "0x" + strconv.FormatUint(uint64(number), 16)
}
