package syntax

import (
	"slices"
	"strings"
)

// Type is a fundamental type, as written after a dot.
type Type uint8

// The types.
const (
	NoType Type = iota
	Pred
	B1
	B8
	B16
	B32
	B64
	B128
	U2
	U4
	U8
	U16
	U32
	U64
	S2
	S4
	S8
	S16
	S32
	S64
	U16x2
	S16x2
	U8x4
	S8x4
	F16
	F16x2
	BF16
	BF16x2
	TF32
	F32
	F32x2
	F64
	E4M3
	E5M2
	E2M3
	E3M2
	E2M1
	UE8M0
	UE4M3
	E4M3x2
	E5M2x2
	E2M3x2
	E3M2x2
	E2M1x2
	UE8M0x2
	S2F6x2
	E4M3x4
	E5M2x4
	E2M3x4
	E3M2x4
	E2M1x4
	TexRef
	SamplerRef
	SurfRef
)

// Class groups the types that PTX's loose typing treats alike.
type Class uint8

// The classes.
const (
	NoClass Class = iota
	Predicate
	Bits
	Unsigned
	Signed
	Float
	Opaque
)

var typeTable = [...]struct {
	name  string
	bits  int
	class Class
}{
	Pred:       {"pred", 1, Predicate},
	B1:         {"b1", 1, Bits},
	B8:         {"b8", 8, Bits},
	B16:        {"b16", 16, Bits},
	B32:        {"b32", 32, Bits},
	B64:        {"b64", 64, Bits},
	B128:       {"b128", 128, Bits},
	U2:         {"u2", 2, Unsigned},
	U4:         {"u4", 4, Unsigned},
	U8:         {"u8", 8, Unsigned},
	U16:        {"u16", 16, Unsigned},
	U32:        {"u32", 32, Unsigned},
	U64:        {"u64", 64, Unsigned},
	S2:         {"s2", 2, Signed},
	S4:         {"s4", 4, Signed},
	S8:         {"s8", 8, Signed},
	S16:        {"s16", 16, Signed},
	S32:        {"s32", 32, Signed},
	S64:        {"s64", 64, Signed},
	U16x2:      {"u16x2", 32, Unsigned},
	S16x2:      {"s16x2", 32, Signed},
	U8x4:       {"u8x4", 32, Unsigned},
	S8x4:       {"s8x4", 32, Signed},
	F16:        {"f16", 16, Float},
	F16x2:      {"f16x2", 32, Float},
	BF16:       {"bf16", 16, Float},
	BF16x2:     {"bf16x2", 32, Float},
	TF32:       {"tf32", 32, Float},
	F32:        {"f32", 32, Float},
	F32x2:      {"f32x2", 64, Float},
	F64:        {"f64", 64, Float},
	E4M3:       {"e4m3", 8, Float},
	E5M2:       {"e5m2", 8, Float},
	E2M3:       {"e2m3", 8, Float},
	E3M2:       {"e3m2", 8, Float},
	E2M1:       {"e2m1", 4, Float},
	UE8M0:      {"ue8m0", 8, Float},
	UE4M3:      {"ue4m3", 8, Float},
	E4M3x2:     {"e4m3x2", 16, Float},
	E5M2x2:     {"e5m2x2", 16, Float},
	E2M3x2:     {"e2m3x2", 16, Float},
	E3M2x2:     {"e3m2x2", 16, Float},
	E2M1x2:     {"e2m1x2", 8, Float},
	UE8M0x2:    {"ue8m0x2", 16, Float},
	S2F6x2:     {"s2f6x2", 16, Float},
	E4M3x4:     {"e4m3x4", 32, Float},
	E5M2x4:     {"e5m2x4", 32, Float},
	E2M3x4:     {"e2m3x4", 32, Float},
	E3M2x4:     {"e3m2x4", 32, Float},
	E2M1x4:     {"e2m1x4", 16, Float},
	TexRef:     {"texref", 64, Opaque},
	SamplerRef: {"samplerref", 64, Opaque},
	SurfRef:    {"surfref", 64, Opaque},
}

var typesByName = func() map[string]Type {
	byName := make(map[string]Type, len(typeTable))
	for t := Pred; int(t) < len(typeTable); t++ {
		byName[t.String()] = t
	}
	return byName
}()

// TypeNamed returns the type written as name, without its dot, or NoType.
func TypeNamed(name string) Type { return typesByName[name] }

func (t Type) String() string { return typeTable[t].name }

// Bits returns the width of a whole value, all packed elements together.
func (t Type) Bits() int { return typeTable[t].bits }

// Bytes returns the room that a value takes in memory.
func (t Type) Bytes() int { return (t.Bits() + 7) / 8 }

// Class returns the type's class.
func (t Type) Class() Class { return typeTable[t].class }

// IsInteger reports whether the type is one integer, or plain bits, of 8 to 64 bits.
func (t Type) IsInteger() bool {
	return t >= B8 && t <= B64 || t >= U8 && t <= U64 || t >= S8 && t <= S64
}

// Space is a state space.
type Space uint8

// The state spaces. Generic stands for none named.
const (
	Generic Space = iota
	RegSpace
	Param
	Local
	Shared
	Global
	Const
	Tex
)

var spaceNames = [...]string{"generic", "reg", "param", "local", "shared", "global", "const", "tex"}

// SpaceNamed returns the space that a modifier such as "shared" or "shared::cta" names, or Generic.
func SpaceNamed(name string) Space {
	name, _, _ = strings.Cut(name, "::")
	return Space(max(slices.Index(spaceNames[:], name), 0))
}

func (s Space) String() string { return spaceNames[s] }
