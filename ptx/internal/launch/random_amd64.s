#include "textflag.h"

#define BROADCAST(value, to) \
	MOVQ $value, AX; \
	VMOVQ AX, X6; \
	VPBROADCASTQ X6, to

// Y0 holds four states, Y1 four steps, and Y2 to Y5 the generator's two factors and their upper halves.
#define BEGIN \
	MOVQ data_base+0(FP), DI; \
	MOVQ data_len+8(FP), CX; \
	ADDQ DI, CX; \
	MOVQ states+24(FP), SI; \
	VMOVDQU (SI), Y0; \
	BROADCAST(0x9e3779b97f4a7c15, Y1); \
	VPSLLQ $2, Y1, Y1; \
	BROADCAST(0xbf58476d1ce4e5b9, Y2); \
	VPSRLQ $32, Y2, Y3; \
	BROADCAST(0x94d049bb133111eb, Y4); \
	VPSRLQ $32, Y4, Y5

#define MULTIPLY(factor, upper) \
	VPSRLQ $32, Y6, Y7; \
	VPMULUDQ factor, Y7, Y7; \
	VPMULUDQ upper, Y6, Y8; \
	VPMULUDQ factor, Y6, Y6; \
	VPADDQ Y8, Y7, Y7; \
	VPSLLQ $32, Y7, Y7; \
	VPADDQ Y7, Y6, Y6

// OUTPUT leaves four outputs in Y6, and steps on.
#define OUTPUT \
	VPSRLQ $30, Y0, Y6; \
	VPXOR Y0, Y6, Y6; \
	VPADDQ Y1, Y0, Y0; \
	MULTIPLY(Y2, Y3); \
	VPSRLQ $27, Y6, Y7; \
	VPXOR Y7, Y6, Y6; \
	MULTIPLY(Y4, Y5); \
	VPSRLQ $31, Y6, Y7; \
	VPXOR Y7, Y6, Y6

#define BEGIN_FLOATS \
	BEGIN; \
	BROADCAST(0x41e0000000000000, Y9); \
	BROADCAST(0x3fe0000000000000, Y10); \
	VADDPD Y9, Y10, Y11; \
	VADDPD Y10, Y10, Y12; \
	VBROADCASTSD low+32(FP), Y13; \
	VBROADCASTSD high+40(FP), Y14

// DOUBLES leaves four in Y6. AVX2 converts no 64-bit integers. Each half of the 53 bits becomes the fraction of a
// power of two, 2³¹ or ½, and those are subtracted again, which is exact.
#define DOUBLES \
	OUTPUT; \
	VPSRLQ $43, Y6, Y7; \
	VPSRLQ $11, Y6, Y6; \
	VPOR Y9, Y7, Y7; \
	VPBLENDD $0xaa, Y10, Y6, Y6; \
	VSUBPD Y11, Y7, Y7; \
	VADDPD Y7, Y6, Y6; \
	VSUBPD Y6, Y12, Y7; \
	VMULPD Y13, Y7, Y7; \
	VMULPD Y14, Y6, Y6; \
	VADDPD Y6, Y7, Y6

TEXT ·randomSingles(SB), NOSPLIT, $0-48
	BEGIN_FLOATS

loop:
	DOUBLES
	VCVTPD2PSY Y6, X6
	VMOVUPS X6, (DI)
	ADDQ $16, DI
	CMPQ DI, CX
	JB loop
	VZEROUPPER
	RET

// The bits that an f32 lacks are folded into its last one, so that going by way of it rounds only once.
TEXT ·randomHalves(SB), NOSPLIT, $0-48
	BEGIN_FLOATS
	BROADCAST(0x1fffffff, Y15)

loop:
	DOUBLES
	VPAND Y15, Y6, Y7
	VPADDQ Y15, Y7, Y7
	VPOR Y7, Y6, Y6
	VPANDN Y6, Y15, Y6
	VCVTPD2PSY Y6, X6
	VCVTPS2PH $0, X6, (DI)
	ADDQ $8, DI
	CMPQ DI, CX
	JB loop
	VZEROUPPER
	RET

// The choice is the top 32 bits of a 96-bit product.
TEXT ·randomWords(SB), NOSPLIT, $0-48
	BEGIN
	VPBROADCASTQ low+32(FP), X9
	VPSHUFD $0, X9, X9
	VPBROADCASTQ choices+40(FP), Y10

loop:
	OUTPUT
	VPSRLQ $32, Y6, Y7
	VPMULUDQ Y10, Y7, Y7
	VPMULUDQ Y10, Y6, Y6
	VPSRLQ $32, Y6, Y6
	VPADDQ Y7, Y6, Y6
	VEXTRACTI128 $1, Y6, X7
	VSHUFPS $0xdd, X7, X6, X6
	VPADDD X9, X6, X6
	VMOVDQU X6, (DI)
	ADDQ $16, DI
	CMPQ DI, CX
	JB loop
	VZEROUPPER
	RET
