// SPDX-License-Identifier: GPL-2.0
/* The tables have a character for each opcode, in rows of 16. */
#include "tracer/unwind/x86.h"

#include <string.h>

/*
 * What follows the opcode:
 *   .  nothing                    m  a ModRM byte
 *   b  1 byte                     B  ModRM, and 1 byte
 *   z  2 or 4 bytes               Z  ModRM, and 2 or 4 bytes
 *   v  2, 4 or 8 bytes            t  as B for "test", and else as m
 *   w  2 bytes                    T  as Z for "test", and else as m
 *   q  8 bytes                    x  not decoded
 */
/* clang-format off */
static const char forms[2][257] = {
	"mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx"
	"xxxxxxxxxxxxxxxx" "................" "xxxmxxxxzZbBxxxx" "bbbbbbbbbbbbbbbb"
	"BZxBmmmmmmmmmmmm" "..........x....." "qqqq....bz......" "bbbbbbbbvvvvvvvv"
	"BBw.xxBZx.xxxbxx" "mmmmxxx.mmmmmmmm" "bbbbxxxxzzxbxxxx" "xxxxx.tT......mm",

	"mmxxx.xxxxxxxmxx" "mmmmmmmmmmmmmmmm" "xxxxxxxxmmmmmmmm" "x.xxxxxxxxxxxxxx"
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
	"zzzzzzzzzzzzzzzz" "mmmmmmmmmmmmmmmm" "xx.mBmxxxxxmBmmm" "mmmmmmmmmxBmmmmm"
	"mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmx",
};

/*
 * What it writes. A capital letter is for one byte of it.
 *   .  nothing                    r  ModRM's register
 *   e  ModRM's other operand      x  both
 *   s  that, if it is memory      o  the register in the opcode
 *   a  scratch registers          c  e and a
 *   y  o and a                    g  e, unless ModRM makes it a comparison
 *   d  ax and dx                  u  as ModRM says: nothing, e or d
 */
static const char writes[2][257] = {
	"EeRrdd..EeRrdd.." "EeRrdd..EeRrdd.." "EeRrdd..EeRrdd.." "EeRrdd.........."
	"................" "........oooooooo" "...r.....r.r...." "................"
	"Gg.g..XxEeRrer.e" ".yyyyyyydd.....d" "aa..aaaa..aaaaaa" "OOOOOOOOoooooooo"
	"Ee....Ee.....a.." "EeEe...a.......a" "aaa............." "......Uu......Ee",

	"ea...a.........." ".s.s...s........" ".........s.srr.." ".a.............."
	"rrrrrrrrrrrrrrrr" "r..............." "................" "..............es"
	"................" "EEEEEEEEEEEEEEEE" "..a.ee.....eee.r" "Cc.e..rrr.eerrrr"
	"Xx.e.r.coooooooo" "......sr........" ".......s........" "................",
};
/* clang-format on */

enum rex {
	REX_BASE = 1,
	REX_INDEX = 2,
	REX_REG = 4,
	REX_WIDE = 8,
	REX_PRESENT = 0x40
};

struct parser {
	const uint8_t *bytes;
	/* @at goes past @size if the instruction does. */
	size_t at, size;
	/* Map 0 has the opcodes of one byte, and map 1 those after 0x0f. */
	unsigned int rex, map, opcode;
	bool narrow, repeated, vector;
	/* ModRM's middle field, which is a register or a part of the opcode. */
	unsigned int middle;
	struct x86_operand other;
};

static unsigned int take(struct parser *parser)
{
	return parser->at++ < parser->size ? parser->bytes[parser->at - 1] : 0;
}

/* Of 8 bytes, gives the first 4. */
static int32_t take_number(struct parser *parser, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value |= (uint64_t)take(parser) << 8 * i;
	return size == 1 ? (int8_t)value : (int32_t)value;
}

static enum x86_reg reg_of(const struct parser *parser, unsigned int field,
			   enum rex extension)
{
	static const enum x86_reg low[] = { X86_AX, X86_CX, X86_DX, X86_BX,
					    X86_SP, X86_BP, X86_SI, X86_DI };

	return parser->rex & extension ? X86_R8 + field % 8 : low[field % 8];
}

static struct x86_operand in_register(enum x86_reg reg)
{
	return (struct x86_operand){ X86_REGISTER, reg };
}

/* VEX and EVEX hold the map, and REX's bits inverted. */
static void take_vector_prefix(struct parser *parser, unsigned int prefix)
{
	const unsigned int first = take(parser);
	const bool brief = prefix == 0xc5;

	parser->vector = true;
	parser->rex = REX_PRESENT | (~first >> 5 & (brief ? REX_REG : 7));
	parser->map = brief ? 1 : first & 7;
	if (!brief)
		parser->at += prefix == 0x62 ? 2 : 1;
}

static void take_opcode(struct parser *parser)
{
	static const char prefixes[] =
		"\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3";
	unsigned int byte = take(parser);

	for (; byte && strchr(prefixes, (int)byte); byte = take(parser)) {
		parser->narrow |= byte == 0x66;
		parser->repeated |= byte == 0xf3;
	}
	if ((byte & 0xf0) == REX_PRESENT) {
		parser->rex = byte;
		parser->narrow &= !(byte & REX_WIDE);
		byte = take(parser);
	}
	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
		take_vector_prefix(parser, byte);
		byte = take(parser);
	} else if (byte == 0x0f) {
		byte = take(parser);
		parser->map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
		if (parser->map > 1)
			byte = take(parser);
	}
	parser->opcode = byte;
}

static void take_modrm(struct parser *parser)
{
	const unsigned int modrm = take(parser), mode = modrm >> 6;
	const bool has_sib = modrm % 8 == 4;
	struct x86_operand *other = &parser->other;
	unsigned int base = modrm;

	parser->middle = modrm >> 3 & 7;
	if (mode == 3) {
		*other = in_register(reg_of(parser, modrm, REX_BASE));
		return;
	}
	if (has_sib) {
		base = take(parser);
		other->indexed = reg_of(parser, base >> 3, REX_INDEX) != X86_SP;
	}
	other->kind = X86_MEMORY;
	other->reg = reg_of(parser, base, REX_BASE);
	if (!mode && base % 8 == 5)
		other->reg = has_sib ? X86_NO_REG : X86_IP;
	if (mode || other->reg >= X86_NR_REGS)
		other->offset = take_number(parser, mode == 1 ? 1 : 4);
}

static char form_of(const struct parser *parser)
{
	if (parser->map > 3 || (parser->vector && !parser->map))
		return 'x';
	if (parser->map > 1)
		return parser->map == 2 ? 'm' : 'B';
	return forms[parser->map][parser->opcode];
}

static size_t constant_size(const struct parser *parser, char form)
{
	const size_t usual = parser->narrow ? 2 : 4;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'z':
	case 'Z':
		return usual;
	case 'v':
		return parser->rex & REX_WIDE ? 8 : usual;
	case 'q':
		return 8;
	case 't':
		return parser->middle < 2;
	case 'T':
		return parser->middle < 2 ? usual : 0;
	default:
		return 0;
	}
}

static char writes_of(const struct parser *parser)
{
	const unsigned int opcode = parser->opcode;

	/* Those from 0xf0 on work on general registers, as do the extractions. */
	if (parser->map == 2)
		return opcode >= 0xf0 ? 'r' : '.';
	if (parser->map == 3)
		return opcode >= 0xf0 ? 'r' : opcode / 4 == 5 ? 'e' : '.';
	/* AVX-512's masks have the opcodes of "cmov" and "set". */
	if (parser->vector && (opcode >> 4 == 4 || opcode >> 4 == 9))
		return opcode == 0x93 ? 'r' : '.';
	/* With this prefix, "movq" goes to a vector register. */
	if (parser->map && opcode == 0x7e && parser->repeated)
		return '.';
	if (!parser->map && opcode == 0x90 && parser->rex & REX_BASE)
		return 'y';
	return writes[parser->map][opcode];
}

/* With no REX, the numbers of sp, bp, si and di stand for ah, ch, dh and bh. */
static enum x86_reg holder_of_byte(const struct parser *parser,
				   enum x86_reg reg)
{
	static const enum x86_reg holders[] = {
		X86_AX, X86_DX, X86_CX, X86_BX, X86_DX, X86_BX, X86_CX, X86_AX
	};

	return parser->rex || reg >= X86_R8 ? reg : holders[reg];
}

static void find_writes(struct x86_instruction *instruction,
			const struct parser *parser)
{
	const char letter = writes_of(parser);
	const bool one_byte = letter >= 'A' && letter <= 'Z';
	enum x86_reg reg = reg_of(parser, parser->middle, REX_REG);
	struct x86_operand *to = &instruction->to;
	int what = one_byte ? letter - 'A' + 'a' : letter;

	if (what == 'g')
		what = parser->middle == 7 ? '.' : 'e';
	else if (what == 'u')
		what = (uint8_t)"..eedddd"[parser->middle];
	else if (what == 's')
		what = parser->other.kind == X86_MEMORY ? 'e' : '.';

	if (what == 'r')
		*to = in_register(reg);
	else if (strchr("exc", what))
		*to = parser->other;
	else if (strchr("oy", what))
		*to = in_register(reg_of(parser, parser->opcode, REX_BASE));
	if (one_byte)
		reg = holder_of_byte(parser, reg);
	if (one_byte && to->kind == X86_REGISTER)
		to->reg = holder_of_byte(parser, to->reg);

	if (what == 'x')
		instruction->clobbers = 1U << reg;
	else if (what == 'd')
		instruction->clobbers = 1U << X86_AX | 1U << X86_DX;
	else if (strchr("acy", what))
		instruction->clobbers = X86_SCRATCH;
}

/* Opcode 0xff. */
static bool find_indirect_action(struct x86_instruction *instruction,
				 const struct parser *parser)
{
	static const enum x86_action actions[8] = {
		[2] = X86_CALL, [4] = X86_JUMP_INDIRECT, [6] = X86_PUSH
	};

	if (parser->middle < 2)
		return true;
	instruction->to.kind = X86_NOTHING;
	instruction->action = actions[parser->middle];
	return instruction->action != X86_OTHER;
}

static enum x86_action wide_action(struct x86_instruction *instruction,
				   const struct parser *parser)
{
	switch (parser->opcode) {
	case 0x89:
		instruction->from =
			in_register(reg_of(parser, parser->middle, REX_REG));
		return X86_MOVE;
	case 0x8b:
		return X86_MOVE;
	case 0x8d:
		return X86_LOAD_ADDRESS;
	case 0x01:
	case 0x03:
	case 0x29:
	case 0x2b:
		return X86_ADD_VARIABLE;
	case 0x81:
	case 0x83:
		if (parser->middle == 5 && instruction->constant != INT32_MIN)
			instruction->constant = -instruction->constant;
		else if (parser->middle)
			return X86_OTHER;
		return X86_ADD_CONSTANT;
	default:
		return X86_OTHER;
	}
}

static enum x86_action action_of(struct x86_instruction *instruction,
				 const struct parser *parser)
{
	if (parser->vector)
		return X86_OTHER;
	switch (parser->map << 8 | parser->opcode) {
	case 0x50 ... 0x57:
		instruction->from =
			in_register(reg_of(parser, parser->opcode, REX_BASE));
		return X86_PUSH;
	case 0x68:
	case 0x6a:
	case 0x9c:
		return X86_PUSH;
	case 0x58 ... 0x5f:
	case 0x8f:
	case 0x9d:
		return X86_POP;
	case 0xc9:
		return X86_LEAVE;
	case 0x1b6:
	case 0x1b7:
		return X86_WIDEN;
	case 0xe8:
		return X86_CALL;
	case 0xe9:
	case 0xeb:
		return X86_JUMP;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0x180 ... 0x18f:
		return X86_BRANCH;
	case 0xc2:
	case 0xc3:
		return X86_RETURN;
	default:
		return !parser->map && parser->rex & REX_WIDE ?
			       wide_action(instruction, parser) :
			       X86_OTHER;
	}
}

bool x86_decode(struct x86_instruction *instruction, const uint8_t *bytes,
		size_t size)
{
	struct parser parser = { bytes, 0,
				 size < X86_MAX_BYTES ? size : X86_MAX_BYTES };
	char form;

	take_opcode(&parser);
	form = form_of(&parser);
	if (form == 'x')
		return false;
	if (strchr("mBZtT", form))
		take_modrm(&parser);
	*instruction = (struct x86_instruction){
		.from = parser.other,
		.constant = take_number(&parser, constant_size(&parser, form)),
	};
	if (parser.at > parser.size)
		return false;
	instruction->length = parser.at;
	find_writes(instruction, &parser);
	if (!parser.map && parser.opcode == 0xff)
		return find_indirect_action(instruction, &parser);
	instruction->action = action_of(instruction, &parser);
	return true;
}
