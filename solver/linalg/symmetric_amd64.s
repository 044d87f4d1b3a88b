#include "textflag.h"

// Every row and vector here is padded to a multiple of four elements.

// LARGEST leaves the largest of the four lanes of y in the first lane of x, which is its lower half.
#define LARGEST(y, x) \
	VEXTRACTF128 $1, y, X14 \
	VMAXPD       X14, x, x  \
	VPERMILPD    $1, x, X14 \
	VMAXSD       X14, x, x

DATA lanePositions<>+0(SB)/8, $0
DATA lanePositions<>+8(SB)/8, $1
DATA lanePositions<>+16(SB)/8, $2
DATA lanePositions<>+24(SB)/8, $3
DATA lanePositions<>+32(SB)/8, $4
GLOBL lanePositions<>(SB), RODATA|NOPTR, $40

// func downdateAVX2(data []float64, stride int, a, b []float64)
TEXT ·downdateAVX2(SB), NOSPLIT, $0-80
	MOVQ data_base+0(FP), DI
	MOVQ stride+24(FP), R8
	MOVQ a_base+32(FP), SI
	MOVQ a_len+40(FP), R9
	MOVQ b_base+56(FP), BX
	MOVQ b_len+64(FP), CX

row:
	VBROADCASTSD (SI), Y0
	XORQ         AX, AX

element:
	VMOVUPD      (DI)(AX*8), Y1
	VFNMADD231PD (BX)(AX*8), Y0, Y1
	VMOVUPD      Y1, (DI)(AX*8)
	ADDQ         $4, AX
	CMPQ         AX, CX
	JLT          element
	LEAQ         (DI)(R8*8), DI
	ADDQ         $8, SI
	DECQ         R9
	JNZ          row
	VZEROUPPER
	RET

// func correlateAVX2(dst []float64, stride int, src []float64, srcStride int, t, scales, peaks []float64)
TEXT ·correlateAVX2(SB), NOSPLIT, $0-136
	MOVQ     dst_base+0(FP), DI
	MOVQ     stride+24(FP), R8
	MOVQ     src_base+32(FP), SI
	MOVQ     srcStride+56(FP), R9
	MOVQ     t_base+64(FP), BX
	MOVQ     t_len+72(FP), CX
	MOVQ     scales_base+88(FP), DX
	MOVQ     peaks_base+112(FP), R10
	MOVQ     peaks_len+120(FP), R11
	VPCMPEQQ Y4, Y4, Y4
	VPSRLQ   $1, Y4, Y4               // all bits but the sign
	XORQ     R12, R12

row:
	VBROADCASTSD (BX)(R12*8), Y0
	VBROADCASTSD (DX)(R12*8), Y1
	VXORPD       Y2, Y2, Y2
	XORQ         AX, AX

element:
	VMOVUPD      (SI)(AX*8), Y3
	VFNMADD231PD (BX)(AX*8), Y0, Y3
	VMULPD       (DX)(AX*8), Y1, Y5
	VMULPD       Y5, Y3, Y3
	VMOVUPD      Y3, (DI)(AX*8)
	VANDPD       Y4, Y3, Y3
	VMAXPD       Y3, Y2, Y2
	ADDQ         $4, AX
	CMPQ         AX, CX
	JLT          element
	LARGEST(Y2, X2)
	VMOVSD       X2, (R10)(R12*8)
	LEAQ         (DI)(R8*8), DI
	LEAQ         (SI)(R9*8), SI
	INCQ         R12
	CMPQ         R12, R11
	JLT          row
	VZEROUPPER
	RET

// func largestFormAVX2(b, c []float64, cross float64, i, j int) (largest float64)
TEXT ·largestFormAVX2(SB), NOSPLIT, $0-80
	MOVQ         b_base+0(FP), SI
	MOVQ         b_len+8(FP), CX
	MOVQ         c_base+24(FP), DI
	VBROADCASTSD cross+48(FP), Y0
	VBROADCASTSD i+56(FP), Y5
	VBROADCASTSD j+64(FP), Y6
	VMOVDQU      lanePositions<>(SB), Y7
	VBROADCASTSD lanePositions<>+32(SB), Y8
	VXORPD       Y1, Y1, Y1
	XORQ         AX, AX
	JMP          test

element:
	VMOVUPD     (SI)(AX*8), Y2
	VMOVUPD     (DI)(AX*8), Y3
	VMULPD      Y3, Y3, Y4
	VFMADD213PD Y2, Y0, Y3
	VFMADD231PD Y3, Y2, Y4
	VPCMPEQQ    Y7, Y5, Y2
	VPCMPEQQ    Y7, Y6, Y3
	VPOR        Y2, Y3, Y2
	VANDNPD     Y4, Y2, Y4
	VMAXPD      Y4, Y1, Y1
	VPADDQ      Y8, Y7, Y7
	ADDQ        $4, AX

test:
	CMPQ   AX, CX
	JLT    element
	LARGEST(Y1, X1)
	VMOVSD X1, largest+72(FP)
	VZEROUPPER
	RET
