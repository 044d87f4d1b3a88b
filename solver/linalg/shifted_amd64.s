#include "textflag.h"

#define STEP(offset, v, root, sum, squares, product) \
	VMOVUPD     offset(SI)(AX*8), v          \
	VMOVUPD     offset(BX)(AX*8), root       \
	VFMSUB213PD Y15, Y14, v                  \
	VMULPD      root, v, v                   \
	VFMADD231PD root, v, sum                 \
	VFMADD231PD v, v, squares                \
	VFMADD231PD offset(DX)(AX*8), v, product

// TOTAL leaves the sum of all the lanes of a and b in the first lane of low, which is a's lower half.
#define TOTAL(a, b, low) \
	VADDPD       b, a, a      \
	VEXTRACTF128 $1, a, X6    \
	VADDPD       X6, low, low \
	VHADDPD      low, low, low

// func shiftedSumsAVX2(x, roots, other []float64, scale, shift float64) (sum, squares, product float64)
TEXT ·shiftedSumsAVX2(SB), NOSPLIT, $0-112
	MOVQ         x_base+0(FP), SI
	MOVQ         x_len+8(FP), CX
	MOVQ         roots_base+24(FP), BX
	MOVQ         other_base+48(FP), DX
	VBROADCASTSD scale+72(FP), Y14
	VBROADCASTSD shift+80(FP), Y15
	VXORPD       Y0, Y0, Y0
	VXORPD       Y1, Y1, Y1
	VXORPD       Y2, Y2, Y2
	VXORPD       Y3, Y3, Y3
	VXORPD       Y4, Y4, Y4
	VXORPD       Y5, Y5, Y5
	XORQ         AX, AX
	JMP          test

element:
	PREFETCHT0 8192(SI)(AX*8)
	STEP(0, Y6, Y7, Y0, Y1, Y2)
	STEP(32, Y8, Y9, Y3, Y4, Y5)
	ADDQ       $8, AX

test:
	CMPQ   AX, CX
	JLT    element
	TOTAL(Y0, Y3, X0)
	TOTAL(Y1, Y4, X1)
	TOTAL(Y2, Y5, X2)
	VMOVSD X0, sum+88(FP)
	VMOVSD X1, squares+96(FP)
	VMOVSD X2, product+104(FP)
	VZEROUPPER
	RET
