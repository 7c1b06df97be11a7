--- !Passed
Pass:            inline
Name:            AlwaysInline
DebugLoc:        { File: blur.cl, Line: 9, Column: 78 }
Function:        blur
Args:
  - String:          ''''
  - Callee:          __clang_ocl_kern_imp_blur
    DebugLoc:        { File: blur.cl, Line: 9, Column: 0 }
  - String:          ''' inlined into '''
  - Caller:          blur
    DebugLoc:        { File: blur.cl, Line: 9, Column: 0 }
  - String:          ''''
  - String:          ' with '
  - String:          '(cost=always)'
  - String:          ': '
  - Reason:          always inline attribute
  - String:          ' at callsite '
  - String:          blur
  - String:          ':'
  - Line:            '0'
  - String:          ':'
  - Column:          '78'
  - String:          ';'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: blur.cl, Line: 3, Column: 51 }
Function:        item_column
Args:
  - Callee:          _Z13get_global_idj
  - String:          ' will not be inlined into '
  - Caller:          item_column
    DebugLoc:        { File: blur.cl, Line: 3, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Passed
Pass:            inline
Name:            Inlined
DebugLoc:        { File: blur.cl, Line: 10, Column: 22 }
Function:        blur
Args:
  - String:          ''''
  - Callee:          item_column
    DebugLoc:        { File: blur.cl, Line: 3, Column: 0 }
  - String:          ''' inlined into '''
  - Caller:          blur
    DebugLoc:        { File: blur.cl, Line: 9, Column: 0 }
  - String:          ''''
  - String:          ' with '
  - String:          '(cost='
  - Cost:            '5'
  - String:          ', threshold='
  - Threshold:       '487'
  - String:          ')'
  - String:          ' at callsite '
  - String:          blur
  - String:          ':'
  - Line:            '1'
  - String:          ':'
  - Column:          '22'
  - String:          ' @ '
  - String:          blur
  - String:          ':'
  - Line:            '0'
  - String:          ':'
  - Column:          '78'
  - String:          ';'
...
--- !Passed
Pass:            inline
Name:            Inlined
DebugLoc:        { File: blur.cl, Line: 13, Column: 12 }
Function:        blur
Args:
  - String:          ''''
  - Callee:          item_tap
    DebugLoc:        { File: blur.cl, Line: 5, Column: 0 }
  - String:          ''' inlined into '''
  - Caller:          blur
    DebugLoc:        { File: blur.cl, Line: 9, Column: 0 }
  - String:          ''''
  - String:          ' with '
  - String:          '(cost='
  - Cost:            '-15'
  - String:          ', threshold='
  - Threshold:       '325'
  - String:          ')'
  - String:          ' at callsite '
  - String:          blur
  - String:          ':'
  - Line:            '4'
  - String:          ':'
  - Column:          '12'
  - String:          ' @ '
  - String:          blur
  - String:          ':'
  - Line:            '0'
  - String:          ':'
  - Column:          '78'
  - String:          ';'
...
--- !Passed
Pass:            licm
Name:            Hoisted
DebugLoc:        { File: blur.cl, Line: 6, Column: 31 }
Function:        blur
Args:
  - String:          'hoisting '
  - Inst:            add
    DebugLoc:        { File: blur.cl, Line: 6, Column: 31 }
...
--- !Passed
Pass:            loop-unroll
Name:            FullyUnrolled
DebugLoc:        { File: blur.cl, Line: 12, Column: 3 }
Function:        blur
Args:
  - String:          'completely unrolled loop with '
  - UnrollCount:     '3'
  - String:          ' iterations'
...
--- !Passed
Pass:            inline
Name:            Inlined
DebugLoc:        { File: blur.cl, Line: 10, Column: 22 }
Function:        __clang_ocl_kern_imp_blur
Args:
  - String:          ''''
  - Callee:          item_column
    DebugLoc:        { File: blur.cl, Line: 3, Column: 0 }
  - String:          ''' inlined into '''
  - Caller:          __clang_ocl_kern_imp_blur
    DebugLoc:        { File: blur.cl, Line: 9, Column: 0 }
  - String:          ''''
  - String:          ' with '
  - String:          '(cost='
  - Cost:            '-14995'
  - String:          ', threshold='
  - Threshold:       '487'
  - String:          ')'
  - String:          ' at callsite '
  - String:          blur
  - String:          ':'
  - Line:            '1'
  - String:          ':'
  - Column:          '22'
  - String:          ';'
...
--- !Passed
Pass:            inline
Name:            Inlined
DebugLoc:        { File: blur.cl, Line: 13, Column: 12 }
Function:        __clang_ocl_kern_imp_blur
Args:
  - String:          ''''
  - Callee:          item_tap
    DebugLoc:        { File: blur.cl, Line: 5, Column: 0 }
  - String:          ''' inlined into '''
  - Caller:          __clang_ocl_kern_imp_blur
    DebugLoc:        { File: blur.cl, Line: 9, Column: 0 }
  - String:          ''''
  - String:          ' with '
  - String:          '(cost='
  - Cost:            '-15015'
  - String:          ', threshold='
  - Threshold:       '325'
  - String:          ')'
  - String:          ' at callsite '
  - String:          blur
  - String:          ':'
  - Line:            '4'
  - String:          ':'
  - Column:          '12'
  - String:          ';'
...
--- !Passed
Pass:            licm
Name:            Hoisted
DebugLoc:        { File: blur.cl, Line: 6, Column: 31 }
Function:        __clang_ocl_kern_imp_blur
Args:
  - String:          'hoisting '
  - Inst:            add
    DebugLoc:        { File: blur.cl, Line: 6, Column: 31 }
...
--- !Passed
Pass:            loop-unroll
Name:            FullyUnrolled
DebugLoc:        { File: blur.cl, Line: 12, Column: 3 }
Function:        __clang_ocl_kern_imp_blur
Args:
  - String:          'completely unrolled loop with '
  - UnrollCount:     '3'
  - String:          ' iterations'
...
--- !Missed
Pass:            slp-vectorizer
Name:            NotPossible
DebugLoc:        { File: blur.cl, Line: 6, Column: 21 }
Function:        blur
Args:
  - String:          'Cannot SLP vectorize list: vectorization was impossible'
  - String:          ' with available vectorization factors'
...
--- !Missed
Pass:            slp-vectorizer
Name:            NotBeneficial
DebugLoc:        { File: blur.cl, Line: 6, Column: 21 }
Function:        blur
Args:
  - String:          'List vectorization was possible but not beneficial with cost '
  - Cost:            '0'
  - String:          ' >= '
  - Treshold:        '0'
...
--- !Missed
Pass:            slp-vectorizer
Name:            NotBeneficial
DebugLoc:        { File: blur.cl, Line: 6, Column: 21 }
Function:        blur
Args:
  - String:          'List vectorization was possible but not beneficial with cost '
  - Cost:            '0'
  - String:          ' >= '
  - Treshold:        '0'
...
--- !Missed
Pass:            slp-vectorizer
Name:            NotBeneficial
DebugLoc:        { File: blur.cl, Line: 6, Column: 14 }
Function:        blur
Args:
  - String:          'List vectorization was possible but not beneficial with cost '
  - Cost:            '0'
  - String:          ' >= '
  - Treshold:        '0'
...
--- !Missed
Pass:            slp-vectorizer
Name:            NotPossible
DebugLoc:        { File: blur.cl, Line: 6, Column: 21 }
Function:        __clang_ocl_kern_imp_blur
Args:
  - String:          'Cannot SLP vectorize list: vectorization was impossible'
  - String:          ' with available vectorization factors'
...
--- !Missed
Pass:            slp-vectorizer
Name:            NotBeneficial
DebugLoc:        { File: blur.cl, Line: 6, Column: 21 }
Function:        __clang_ocl_kern_imp_blur
Args:
  - String:          'List vectorization was possible but not beneficial with cost '
  - Cost:            '0'
  - String:          ' >= '
  - Treshold:        '0'
...
--- !Missed
Pass:            slp-vectorizer
Name:            NotBeneficial
DebugLoc:        { File: blur.cl, Line: 6, Column: 21 }
Function:        __clang_ocl_kern_imp_blur
Args:
  - String:          'List vectorization was possible but not beneficial with cost '
  - Cost:            '0'
  - String:          ' >= '
  - Treshold:        '0'
...
--- !Missed
Pass:            slp-vectorizer
Name:            NotBeneficial
DebugLoc:        { File: blur.cl, Line: 6, Column: 14 }
Function:        __clang_ocl_kern_imp_blur
Args:
  - String:          'List vectorization was possible but not beneficial with cost '
  - Cost:            '0'
  - String:          ' >= '
  - Treshold:        '0'
...
--- !Missed
Pass:            regalloc
Name:            SpillReloadCopies
DebugLoc:        { File: blur.cl, Line: 9, Column: 1 }
Function:        blur
Args:
  - NumVRCopies:     '4'
  - String:          ' virtual registers copies '
  - TotalCopiesCost: '4.000000e+00'
  - String:          ' total copies cost '
  - String:          generated in function
...
--- !Analysis
Pass:            prologepilog
Name:            StackSize
DebugLoc:        { File: blur.cl, Line: 9, Column: 0 }
Function:        blur
Args:
  - NumStackBytes:   '40'
  - String:          ' stack bytes in function '''
  - Function:        blur
  - String:          ''''
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        blur
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMOV32rr
  - String:          ': '
  - INST_CMOV32rr:   '6'
  - String:          "\n"
  - String:          PUSH64r
  - String:          ': '
  - INST_PUSH64r:    '5'
  - String:          "\n"
  - String:          MOVSX64rr32
  - String:          ': '
  - INST_MOVSX64rr32: '4'
  - String:          "\n"
  - String:          POP64r
  - String:          ': '
  - INST_POP64r:     '4'
  - String:          "\n"
  - String:          ADDSSrm
  - String:          ': '
  - INST_ADDSSrm:    '3'
  - String:          "\n"
  - String:          CMP32rr
  - String:          ': '
  - INST_CMP32rr:    '3'
  - String:          "\n"
  - String:          LEA64_32r
  - String:          ': '
  - INST_LEA64_32r:  '2'
  - String:          "\n"
  - String:          MOV32rr
  - String:          ': '
  - INST_MOV32rr:    '2'
  - String:          "\n"
  - String:          MOV64rr
  - String:          ': '
  - INST_MOV64rr:    '2'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '2'
  - String:          "\n"
  - String:          ADD64ri32
  - String:          ': '
  - INST_ADD64ri32:  '1'
  - String:          "\n"
  - String:          CALL64pcrel32
  - String:          ': '
  - INST_CALL64pcrel32: '1'
  - String:          "\n"
  - String:          DEC32r
  - String:          ': '
  - INST_DEC32r:     '1'
  - String:          "\n"
  - String:          DIVSSrm
  - String:          ': '
  - INST_DIVSSrm:    '1'
  - String:          "\n"
  - String:          INC32r
  - String:          ': '
  - INST_INC32r:     '1'
  - String:          "\n"
  - String:          MOVSSmr
  - String:          ': '
  - INST_MOVSSmr:    '1'
  - String:          "\n"
  - String:          RET64
  - String:          ': '
  - INST_RET64:      '1'
  - String:          "\n"
  - String:          TEST32rr
  - String:          ': '
  - INST_TEST32rr:   '1'
  - String:          "\n"
  - String:          XORPSrr
  - String:          ': '
  - INST_XORPSrr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionCount
DebugLoc:        { File: blur.cl, Line: 9, Column: 0 }
Function:        blur
Args:
  - NumInstructions: '42'
  - String:          ' instructions in function'
...
--- !Missed
Pass:            regalloc
Name:            SpillReloadCopies
DebugLoc:        { File: blur.cl, Line: 9, Column: 1 }
Function:        __clang_ocl_kern_imp_blur
Args:
  - NumVRCopies:     '4'
  - String:          ' virtual registers copies '
  - TotalCopiesCost: '4.000000e+00'
  - String:          ' total copies cost '
  - String:          generated in function
...
--- !Analysis
Pass:            prologepilog
Name:            StackSize
DebugLoc:        { File: blur.cl, Line: 9, Column: 0 }
Function:        __clang_ocl_kern_imp_blur
Args:
  - NumStackBytes:   '40'
  - String:          ' stack bytes in function '''
  - Function:        __clang_ocl_kern_imp_blur
  - String:          ''''
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        __clang_ocl_kern_imp_blur
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMOV32rr
  - String:          ': '
  - INST_CMOV32rr:   '6'
  - String:          "\n"
  - String:          PUSH64r
  - String:          ': '
  - INST_PUSH64r:    '5'
  - String:          "\n"
  - String:          MOVSX64rr32
  - String:          ': '
  - INST_MOVSX64rr32: '4'
  - String:          "\n"
  - String:          POP64r
  - String:          ': '
  - INST_POP64r:     '4'
  - String:          "\n"
  - String:          ADDSSrm
  - String:          ': '
  - INST_ADDSSrm:    '3'
  - String:          "\n"
  - String:          CMP32rr
  - String:          ': '
  - INST_CMP32rr:    '3'
  - String:          "\n"
  - String:          LEA64_32r
  - String:          ': '
  - INST_LEA64_32r:  '2'
  - String:          "\n"
  - String:          MOV32rr
  - String:          ': '
  - INST_MOV32rr:    '2'
  - String:          "\n"
  - String:          MOV64rr
  - String:          ': '
  - INST_MOV64rr:    '2'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '2'
  - String:          "\n"
  - String:          ADD64ri32
  - String:          ': '
  - INST_ADD64ri32:  '1'
  - String:          "\n"
  - String:          CALL64pcrel32
  - String:          ': '
  - INST_CALL64pcrel32: '1'
  - String:          "\n"
  - String:          DEC32r
  - String:          ': '
  - INST_DEC32r:     '1'
  - String:          "\n"
  - String:          DIVSSrm
  - String:          ': '
  - INST_DIVSSrm:    '1'
  - String:          "\n"
  - String:          INC32r
  - String:          ': '
  - INST_INC32r:     '1'
  - String:          "\n"
  - String:          MOVSSmr
  - String:          ': '
  - INST_MOVSSmr:    '1'
  - String:          "\n"
  - String:          RET64
  - String:          ': '
  - INST_RET64:      '1'
  - String:          "\n"
  - String:          TEST32rr
  - String:          ': '
  - INST_TEST32rr:   '1'
  - String:          "\n"
  - String:          XORPSrr
  - String:          ': '
  - INST_XORPSrr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionCount
DebugLoc:        { File: blur.cl, Line: 9, Column: 0 }
Function:        __clang_ocl_kern_imp_blur
Args:
  - NumInstructions: '42'
  - String:          ' instructions in function'
...
