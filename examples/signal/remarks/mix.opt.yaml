--- !Passed
Pass:            inline
Name:            Inlined
DebugLoc:        { File: './filters.h', Line: 29, Column: 18 }
Function:        _Z5limitIiEvPT_iS0_
Args:
  - String:          ''''
  - Callee:          _Z5clampIiET_S0_S0_S0_
    DebugLoc:        { File: './filters.h', Line: 14, Column: 0 }
  - String:          ''' inlined into '''
  - Caller:          _Z5limitIiEvPT_iS0_
    DebugLoc:        { File: './filters.h', Line: 26, Column: 0 }
  - String:          ''''
  - String:          ' with '
  - String:          '(cost='
  - Cost:            '-30'
  - String:          ', threshold='
  - Threshold:       '487'
  - String:          ')'
  - String:          ' at callsite '
  - String:          'limit<int>'
  - String:          ':'
  - Line:            '3'
  - String:          ':'
  - Column:          '18'
  - String:          ';'
...
--- !Passed
Pass:            inline
Name:            Inlined
DebugLoc:        { File: mix.cc, Line: 4, Column: 3 }
Function:        _Z12level_countsR6SignalIiEi
Args:
  - String:          ''''
  - Callee:          _Z5shiftIiEvR6SignalIT_ES1_
    DebugLoc:        { File: './filters.h', Line: 20, Column: 0 }
  - String:          ''' inlined into '''
  - Caller:          _Z12level_countsR6SignalIiEi
    DebugLoc:        { File: mix.cc, Line: 3, Column: 0 }
  - String:          ''''
  - String:          ' with '
  - String:          '(cost='
  - Cost:            '0'
  - String:          ', threshold='
  - Threshold:       '325'
  - String:          ')'
  - String:          ' at callsite '
  - String:          level_counts
  - String:          ':'
  - Line:            '1'
  - String:          ':'
  - Column:          '3'
  - String:          ';'
...
--- !Passed
Pass:            inline
Name:            Inlined
DebugLoc:        { File: mix.cc, Line: 5, Column: 3 }
Function:        _Z12level_countsR6SignalIiEi
Args:
  - String:          ''''
  - Callee:          _Z5limitIiEvPT_iS0_
    DebugLoc:        { File: './filters.h', Line: 26, Column: 0 }
  - String:          ''' inlined into '''
  - Caller:          _Z12level_countsR6SignalIiEi
    DebugLoc:        { File: mix.cc, Line: 3, Column: 0 }
  - String:          ''''
  - String:          ' with '
  - String:          '(cost='
  - Cost:            '-5'
  - String:          ', threshold='
  - Threshold:       '325'
  - String:          ')'
  - String:          ' at callsite '
  - String:          level_counts
  - String:          ':'
  - Line:            '2'
  - String:          ':'
  - Column:          '3'
  - String:          ';'
...
--- !Passed
Pass:            inline
Name:            Inlined
DebugLoc:        { File: './filters.h', Line: 29, Column: 18 }
Function:        _Z5limitIfEvPT_iS0_
Args:
  - String:          ''''
  - Callee:          _Z5clampIfET_S0_S0_S0_
    DebugLoc:        { File: './filters.h', Line: 14, Column: 0 }
  - String:          ''' inlined into '''
  - Caller:          _Z5limitIfEvPT_iS0_
    DebugLoc:        { File: './filters.h', Line: 26, Column: 0 }
  - String:          ''''
  - String:          ' with '
  - String:          '(cost='
  - Cost:            '-25'
  - String:          ', threshold='
  - Threshold:       '487'
  - String:          ')'
  - String:          ' at callsite '
  - String:          'limit<float>'
  - String:          ':'
  - Line:            '3'
  - String:          ':'
  - Column:          '18'
  - String:          ';'
...
--- !Passed
Pass:            inline
Name:            Inlined
DebugLoc:        { File: mix.cc, Line: 9, Column: 3 }
Function:        _Z11level_audioR6SignalIfEf
Args:
  - String:          ''''
  - Callee:          _Z5shiftIfEvR6SignalIT_ES1_
    DebugLoc:        { File: './filters.h', Line: 20, Column: 0 }
  - String:          ''' inlined into '''
  - Caller:          _Z11level_audioR6SignalIfEf
    DebugLoc:        { File: mix.cc, Line: 8, Column: 0 }
  - String:          ''''
  - String:          ' with '
  - String:          '(cost='
  - Cost:            '0'
  - String:          ', threshold='
  - Threshold:       '325'
  - String:          ')'
  - String:          ' at callsite '
  - String:          level_audio
  - String:          ':'
  - Line:            '1'
  - String:          ':'
  - Column:          '3'
  - String:          ';'
...
--- !Passed
Pass:            inline
Name:            Inlined
DebugLoc:        { File: mix.cc, Line: 10, Column: 3 }
Function:        _Z11level_audioR6SignalIfEf
Args:
  - String:          ''''
  - Callee:          _Z5limitIfEvPT_iS0_
    DebugLoc:        { File: './filters.h', Line: 26, Column: 0 }
  - String:          ''' inlined into '''
  - Caller:          _Z11level_audioR6SignalIfEf
    DebugLoc:        { File: mix.cc, Line: 8, Column: 0 }
  - String:          ''''
  - String:          ' with '
  - String:          '(cost='
  - Cost:            '0'
  - String:          ', threshold='
  - Threshold:       '325'
  - String:          ')'
  - String:          ' at callsite '
  - String:          level_audio
  - String:          ':'
  - Line:            '2'
  - String:          ':'
  - Column:          '3'
  - String:          ';'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: mix.cc, Line: 22, Column: 18 }
Function:        _Z8saturatePfi
Args:
  - Callee:          _Z6softenf
    DebugLoc:        { File: './filters.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          _Z8saturatePfi
    DebugLoc:        { File: mix.cc, Line: 20, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: mix.cc, Line: 22, Column: 18 }
Function:        _Z8saturatePfi
Args:
  - Callee:          _Z6softenf
    DebugLoc:        { File: './filters.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          _Z8saturatePfi
    DebugLoc:        { File: mix.cc, Line: 20, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Passed
Pass:            licm
Name:            Hoisted
DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2458200
Args:
  - String:          'hoisting '
  - Inst:            getelementptr
    DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2458200
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressCondExecuted
DebugLoc:        { File: './filters.h', Line: 22, Column: 12 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2457600
Args:
  - String:          failed to hoist load with loop-invariant address because load is conditionally executed
...
--- !Passed
Pass:            licm
Name:            Hoisted
DebugLoc:        { File: './filters.h', Line: 22, Column: 12 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2457601
Args:
  - String:          'hoisting '
  - Inst:            load
    DebugLoc:        { File: './filters.h', Line: 22, Column: 12 }
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2457601
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2457601
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     store
    DebugLoc:        { File: './filters.h', Line: 22, Column: 23 }
...
--- !Passed
Pass:            gvn
Name:            LoadPRE
DebugLoc:        { File: mix.cc, Line: 5, Column: 16 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         600
Args:
  - String:          load eliminated by PRE
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2457601
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     store
    DebugLoc:        { File: './filters.h', Line: 29, Column: 16 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     store
    DebugLoc:        { File: './filters.h', Line: 22, Column: 23 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2457601
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     store
    DebugLoc:        { File: './filters.h', Line: 22, Column: 23 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2457601
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     store
    DebugLoc:        { File: './filters.h', Line: 29, Column: 16 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     store
    DebugLoc:        { File: './filters.h', Line: 22, Column: 23 }
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2457601
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Passed
Pass:            licm
Name:            Hoisted
DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         122910
Args:
  - String:          'hoisting '
  - Inst:            getelementptr
    DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
...
--- !Passed
Pass:            licm
Name:            Hoisted
DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         122910
Args:
  - String:          'hoisting '
  - Inst:            load
    DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressCondExecuted
DebugLoc:        { File: './filters.h', Line: 22, Column: 12 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         122880
Args:
  - String:          failed to hoist load with loop-invariant address because load is conditionally executed
...
--- !Passed
Pass:            licm
Name:            Hoisted
DebugLoc:        { File: './filters.h', Line: 22, Column: 12 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         122880
Args:
  - String:          'hoisting '
  - Inst:            load
    DebugLoc:        { File: './filters.h', Line: 22, Column: 12 }
...
--- !Passed
Pass:            gvn
Name:            LoadPRE
DebugLoc:        { File: mix.cc, Line: 10, Column: 15 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         30
Args:
  - String:          load eliminated by PRE
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         122880
Args:
  - String:          'load of type '
  - Type:            float
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     store
    DebugLoc:        { File: './filters.h', Line: 29, Column: 16 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     store
    DebugLoc:        { File: './filters.h', Line: 22, Column: 23 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         122880
Args:
  - String:          'load of type '
  - Type:            float
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     store
    DebugLoc:        { File: './filters.h', Line: 29, Column: 16 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     store
    DebugLoc:        { File: './filters.h', Line: 22, Column: 23 }
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: mix.cc, Line: 22, Column: 18 }
Function:        _Z8saturatePfi
Hotness:         819200
Args:
  - Callee:          _Z6softenf
    DebugLoc:        { File: './filters.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          _Z8saturatePfi
    DebugLoc:        { File: mix.cc, Line: 20, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Passed
Pass:            TTI
Name:            DontUnroll
DebugLoc:        { File: mix.cc, Line: 21, Column: 3 }
Function:        _Z8saturatePfi
Hotness:         819199
Args:
  - String:          'advising against unrolling the loop because it contains a '
  - Call:            call
    DebugLoc:        { File: mix.cc, Line: 22, Column: 18 }
...
--- !Analysis
Pass:            loop-vectorize
Name:            UnsupportedUncountableLoop
DebugLoc:        { File: './filters.h', Line: 21, Column: 3 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2457601
Args:
  - String:          'loop not vectorized: '
  - String:          Cannot vectorize uncountable loop
...
--- !Missed
Pass:            loop-vectorize
Name:            MissedDetails
DebugLoc:        { File: './filters.h', Line: 21, Column: 3 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2457601
Args:
  - String:          loop not vectorized
...
--- !Passed
Pass:            loop-vectorize
Name:            Vectorized
DebugLoc:        { File: './filters.h', Line: 28, Column: 3 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2457601
Args:
  - String:          'vectorized '
  - String:          ''
  - String:          'loop (vectorization width: '
  - VectorizationFactor: '4'
  - String:          ', interleaved count: '
  - InterleaveCount: '2'
  - String:          ')'
...
--- !Passed
Pass:            loop-unroll
Name:            Peeled
DebugLoc:        { File: './filters.h', Line: 28, Column: 3 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         3673
Args:
  - String:          ' peeled loop by '
  - PeelCount:       '7'
  - String:          ' iterations'
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: './filters.h', Line: 21, Column: 30 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2457601
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Passed
Pass:            loop-vectorize
Name:            Vectorized
DebugLoc:        { File: './filters.h', Line: 21, Column: 3 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         122880
Args:
  - String:          'vectorized '
  - String:          ''
  - String:          'loop (vectorization width: '
  - VectorizationFactor: '4'
  - String:          ', interleaved count: '
  - InterleaveCount: '2'
  - String:          ')'
...
--- !Passed
Pass:            loop-vectorize
Name:            Vectorized
DebugLoc:        { File: './filters.h', Line: 28, Column: 3 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         122880
Args:
  - String:          'vectorized '
  - String:          ''
  - String:          'loop (vectorization width: '
  - VectorizationFactor: '4'
  - String:          ', interleaved count: '
  - InterleaveCount: '2'
  - String:          ')'
...
--- !AnalysisFPCommute
Pass:            loop-vectorize
Name:            CantReorderFPOps
DebugLoc:        { File: mix.cc, Line: 16, Column: 11 }
Function:        _Z6energyPKfi
Hotness:         1228801
Args:
  - String:          'loop not vectorized: cannot prove it is safe to reorder floating-point operations'
...
--- !Missed
Pass:            loop-vectorize
Name:            MissedDetails
DebugLoc:        { File: mix.cc, Line: 15, Column: 3 }
Function:        _Z6energyPKfi
Hotness:         1228801
Args:
  - String:          loop not vectorized
...
--- !Passed
Pass:            loop-unroll
Name:            PartialUnrolled
DebugLoc:        { File: mix.cc, Line: 15, Column: 3 }
Function:        _Z6energyPKfi
Hotness:         1228801
Args:
  - String:          'unrolled loop by a factor of '
  - UnrollCount:     '4'
  - String:          ' with run-time trip count'
...
--- !Analysis
Pass:            loop-vectorize
Name:            CantVectorizeLibcall
DebugLoc:        { File: mix.cc, Line: 22, Column: 18 }
Function:        _Z8saturatePfi
Hotness:         819199
Args:
  - String:          'loop not vectorized: '
  - String:          call instruction cannot be vectorized
...
--- !Analysis
Pass:            loop-vectorize
Name:            CantVectorizeInstruction
DebugLoc:        { File: mix.cc, Line: 21, Column: 3 }
Function:        _Z8saturatePfi
Hotness:         819199
Args:
  - String:          'loop not vectorized: '
  - String:          instruction cannot be vectorized
...
--- !Missed
Pass:            loop-vectorize
Name:            MissedDetails
DebugLoc:        { File: mix.cc, Line: 21, Column: 3 }
Function:        _Z8saturatePfi
Hotness:         819199
Args:
  - String:          loop not vectorized
...
--- !Passed
Pass:            TTI
Name:            DontUnroll
DebugLoc:        { File: mix.cc, Line: 21, Column: 3 }
Function:        _Z8saturatePfi
Hotness:         819199
Args:
  - String:          'advising against unrolling the loop because it contains a '
  - Call:            call
    DebugLoc:        { File: mix.cc, Line: 22, Column: 18 }
...
--- !Missed
Pass:            regalloc
Name:            LoopSpillReloadCopies
DebugLoc:        { File: './filters.h', Line: 28, Column: 3 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         304292
Args:
  - NumVRCopies:     '4'
  - String:          ' virtual registers copies '
  - TotalCopiesCost: '2.028613e+03'
  - String:          ' total copies cost '
  - String:          generated in loop
...
--- !Missed
Pass:            regalloc
Name:            SpillReloadCopies
DebugLoc:        { File: mix.cc, Line: 3, Column: 1 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         600
Args:
  - NumVRCopies:     '12'
  - String:          ' virtual registers copies '
  - TotalCopiesCost: '2.034288e+03'
  - String:          ' total copies cost '
  - String:          generated in function
...
--- !Analysis
Pass:            prologepilog
Name:            StackSize
DebugLoc:        { File: mix.cc, Line: 3, Column: 0 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         600
Args:
  - NumStackBytes:   '0'
  - String:          ' stack bytes in function '''
  - Function:        _Z12level_countsR6SignalIiEi
  - String:          ''''
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 21, Column: 21 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         600
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMP32mi
  - String:          ': '
  - INST_CMP32mi:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z12level_countsR6SignalIiEi
Hotness:         599
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          MOV64rm
  - String:          ': '
  - INST_MOV64rm:    '1'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 22, Column: 23 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         2457601
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          ADD32mr
  - String:          ': '
  - INST_ADD32mr:    '1'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          INC64r
  - String:          ': '
  - INST_INC64r:     '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOVSX64rm32
  - String:          ': '
  - INST_MOVSX64rm32: '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 28, Column: 21 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         599
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          TEST32rr
  - String:          ': '
  - INST_TEST32rr:   '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 28, Column: 3 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         599
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMP32ri
  - String:          ': '
  - INST_CMP32ri:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z12level_countsR6SignalIiEi
Hotness:         594
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          AND32ri
  - String:          ': '
  - INST_AND32ri:    '2'
  - String:          "\n"
  - String:          MOV32rr
  - String:          ': '
  - INST_MOV32rr:    '2'
  - String:          "\n"
  - String:          MOVDQArm
  - String:          ': '
  - INST_MOVDQArm:   '2'
  - String:          "\n"
  - String:          SHL64ri
  - String:          ': '
  - INST_SHL64ri:    '1'
  - String:          "\n"
  - String:          SHR32ri
  - String:          ': '
  - INST_SHR32ri:    '1'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         304292
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          MOVDQArr
  - String:          ': '
  - INST_MOVDQArr:   '4'
  - String:          "\n"
  - String:          PANDNrr
  - String:          ': '
  - INST_PANDNrr:    '4'
  - String:          "\n"
  - String:          PANDrr
  - String:          ': '
  - INST_PANDrr:     '4'
  - String:          "\n"
  - String:          PCMPGTDrr
  - String:          ': '
  - INST_PCMPGTDrr:  '4'
  - String:          "\n"
  - String:          PORrr
  - String:          ': '
  - INST_PORrr:      '4'
  - String:          "\n"
  - String:          MOVDQUmr
  - String:          ': '
  - INST_MOVDQUmr:   '2'
  - String:          "\n"
  - String:          MOVDQUrm
  - String:          ': '
  - INST_MOVDQUrm:   '2'
  - String:          "\n"
  - String:          ADD64ri32
  - String:          ': '
  - INST_ADD64ri32:  '1'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 28, Column: 3 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         594
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMP32rr
  - String:          ': '
  - INST_CMP32rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         525
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMOV32rr
  - String:          ': '
  - INST_CMOV32rr:   '2'
  - String:          "\n"
  - String:          CMP32ri
  - String:          ': '
  - INST_CMP32ri:    '2'
  - String:          "\n"
  - String:          MOV32ri
  - String:          ': '
  - INST_MOV32ri:    '2'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOV32mr
  - String:          ': '
  - INST_MOV32mr:    '1'
  - String:          "\n"
  - String:          MOV32rm
  - String:          ': '
  - INST_MOV32rm:    '1'
  - String:          "\n"
  - String:          MOV64rr
  - String:          ': '
  - INST_MOV64rr:    '1'
  - String:          "\n"
  - String:          OR64ri32
  - String:          ': '
  - INST_OR64ri32:   '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         450
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMOV32rr
  - String:          ': '
  - INST_CMOV32rr:   '2'
  - String:          "\n"
  - String:          CMP32ri
  - String:          ': '
  - INST_CMP32ri:    '2'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOV32mr
  - String:          ': '
  - INST_MOV32mr:    '1'
  - String:          "\n"
  - String:          MOV32rm
  - String:          ': '
  - INST_MOV32rm:    '1'
  - String:          "\n"
  - String:          MOV64rr
  - String:          ': '
  - INST_MOV64rr:    '1'
  - String:          "\n"
  - String:          OR64ri32
  - String:          ': '
  - INST_OR64ri32:   '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         386
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMOV32rr
  - String:          ': '
  - INST_CMOV32rr:   '2'
  - String:          "\n"
  - String:          CMP32ri
  - String:          ': '
  - INST_CMP32ri:    '2'
  - String:          "\n"
  - String:          MOV32ri
  - String:          ': '
  - INST_MOV32ri:    '2'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOV32mr
  - String:          ': '
  - INST_MOV32mr:    '1'
  - String:          "\n"
  - String:          MOV32rm
  - String:          ': '
  - INST_MOV32rm:    '1'
  - String:          "\n"
  - String:          MOV64rr
  - String:          ': '
  - INST_MOV64rr:    '1'
  - String:          "\n"
  - String:          OR64ri32
  - String:          ': '
  - INST_OR64ri32:   '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         330
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMOV32rr
  - String:          ': '
  - INST_CMOV32rr:   '2'
  - String:          "\n"
  - String:          CMP32ri
  - String:          ': '
  - INST_CMP32ri:    '2'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOV32mr
  - String:          ': '
  - INST_MOV32mr:    '1'
  - String:          "\n"
  - String:          MOV32rm
  - String:          ': '
  - INST_MOV32rm:    '1'
  - String:          "\n"
  - String:          MOV64rr
  - String:          ': '
  - INST_MOV64rr:    '1'
  - String:          "\n"
  - String:          OR64ri32
  - String:          ': '
  - INST_OR64ri32:   '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         283
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMOV32rr
  - String:          ': '
  - INST_CMOV32rr:   '2'
  - String:          "\n"
  - String:          CMP32ri
  - String:          ': '
  - INST_CMP32ri:    '2'
  - String:          "\n"
  - String:          MOV32ri
  - String:          ': '
  - INST_MOV32ri:    '2'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOV32mr
  - String:          ': '
  - INST_MOV32mr:    '1'
  - String:          "\n"
  - String:          MOV32rm
  - String:          ': '
  - INST_MOV32rm:    '1'
  - String:          "\n"
  - String:          MOV64rr
  - String:          ': '
  - INST_MOV64rr:    '1'
  - String:          "\n"
  - String:          OR64ri32
  - String:          ': '
  - INST_OR64ri32:   '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         243
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMOV32rr
  - String:          ': '
  - INST_CMOV32rr:   '2'
  - String:          "\n"
  - String:          CMP32ri
  - String:          ': '
  - INST_CMP32ri:    '2'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOV32mr
  - String:          ': '
  - INST_MOV32mr:    '1'
  - String:          "\n"
  - String:          MOV32rm
  - String:          ': '
  - INST_MOV32rm:    '1'
  - String:          "\n"
  - String:          MOV64rr
  - String:          ': '
  - INST_MOV64rr:    '1'
  - String:          "\n"
  - String:          OR64ri32
  - String:          ': '
  - INST_OR64ri32:   '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         208
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMOV32rr
  - String:          ': '
  - INST_CMOV32rr:   '2'
  - String:          "\n"
  - String:          CMP32ri
  - String:          ': '
  - INST_CMP32ri:    '2'
  - String:          "\n"
  - String:          MOV32ri
  - String:          ': '
  - INST_MOV32ri:    '2'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOV32mr
  - String:          ': '
  - INST_MOV32mr:    '1'
  - String:          "\n"
  - String:          MOV32rm
  - String:          ': '
  - INST_MOV32rm:    '1'
  - String:          "\n"
  - String:          OR64ri32
  - String:          ': '
  - INST_OR64ri32:   '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         1249
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMOV32rr
  - String:          ': '
  - INST_CMOV32rr:   '2'
  - String:          "\n"
  - String:          CMP32ri
  - String:          ': '
  - INST_CMP32ri:    '2'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          INC64r
  - String:          ': '
  - INST_INC64r:     '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOV32mr
  - String:          ': '
  - INST_MOV32mr:    '1'
  - String:          "\n"
  - String:          MOV32rm
  - String:          ': '
  - INST_MOV32rm:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: mix.cc, Line: 6, Column: 1 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         600
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          RET64
  - String:          ': '
  - INST_RET64:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z12level_countsR6SignalIiEi
Hotness:         5
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          JMP_1
  - String:          ': '
  - INST_JMP_1:      '1'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionCount
DebugLoc:        { File: mix.cc, Line: 3, Column: 0 }
Function:        _Z12level_countsR6SignalIiEi
Hotness:         600
Args:
  - NumInstructions: '140'
  - String:          ' instructions in function'
...
--- !Missed
Pass:            regalloc
Name:            LoopSpillReloadCopies
DebugLoc:        { File: './filters.h', Line: 28, Column: 3 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         26
Args:
  - NumVRCopies:     '2'
  - String:          ' virtual registers copies '
  - TotalCopiesCost: '1.744653e+00'
  - String:          ' total copies cost '
  - String:          generated in loop
...
--- !Missed
Pass:            regalloc
Name:            LoopSpillReloadCopies
DebugLoc:        { File: './filters.h', Line: 28, Column: 3 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         15236
Args:
  - NumVRCopies:     '4'
  - String:          ' virtual registers copies '
  - TotalCopiesCost: '2.031438e+03'
  - String:          ' total copies cost '
  - String:          generated in loop
...
--- !Missed
Pass:            regalloc
Name:            SpillReloadCopies
DebugLoc:        { File: mix.cc, Line: 8, Column: 1 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         30
Args:
  - NumVRCopies:     '10'
  - String:          ' virtual registers copies '
  - TotalCopiesCost: '2.037134e+03'
  - String:          ' total copies cost '
  - String:          generated in function
...
--- !Analysis
Pass:            prologepilog
Name:            StackSize
DebugLoc:        { File: mix.cc, Line: 8, Column: 0 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         30
Args:
  - NumStackBytes:   '0'
  - String:          ' stack bytes in function '''
  - Function:        _Z11level_audioR6SignalIfEf
  - String:          ''''
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z11level_audioR6SignalIfEf
Hotness:         30
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOVSX64rm32
  - String:          ': '
  - INST_MOVSX64rm32: '1'
  - String:          "\n"
  - String:          TEST64rr
  - String:          ': '
  - INST_TEST64rr:   '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z11level_audioR6SignalIfEf
Hotness:         30
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMP32ri
  - String:          ': '
  - INST_CMP32ri:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOV64rm
  - String:          ': '
  - INST_MOV64rm:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z11level_audioR6SignalIfEf
Hotness:         30
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          AND32ri
  - String:          ': '
  - INST_AND32ri:    '2'
  - String:          "\n"
  - String:          MOV32rr
  - String:          ': '
  - INST_MOV32rr:    '2'
  - String:          "\n"
  - String:          MOVAPSrr
  - String:          ': '
  - INST_MOVAPSrr:   '1'
  - String:          "\n"
  - String:          SHL64ri
  - String:          ': '
  - INST_SHL64ri:    '1'
  - String:          "\n"
  - String:          SHR32ri
  - String:          ': '
  - INST_SHR32ri:    '1'
  - String:          "\n"
  - String:          SHUFPSrri
  - String:          ': '
  - INST_SHUFPSrri:  '1'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 22, Column: 23 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         15236
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          ADDPSrr
  - String:          ': '
  - INST_ADDPSrr:    '2'
  - String:          "\n"
  - String:          MOVUPSmr
  - String:          ': '
  - INST_MOVUPSmr:   '2'
  - String:          "\n"
  - String:          MOVUPSrm
  - String:          ': '
  - INST_MOVUPSrm:   '2'
  - String:          "\n"
  - String:          ADD64ri32
  - String:          ': '
  - INST_ADD64ri32:  '1'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 21, Column: 3 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         30
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMP32rr
  - String:          ': '
  - INST_CMP32rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z11level_audioR6SignalIfEf
Hotness:         26
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          ADDSSrr
  - String:          ': '
  - INST_ADDSSrr:    '1'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          INC64r
  - String:          ': '
  - INST_INC64r:     '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOVSSmr
  - String:          ': '
  - INST_MOVSSmr:    '1'
  - String:          "\n"
  - String:          MOVSSrm_alt
  - String:          ': '
  - INST_MOVSSrm_alt: '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 28, Column: 3 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         30
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMP32ri
  - String:          ': '
  - INST_CMP32ri:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z11level_audioR6SignalIfEf
Hotness:         30
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          MOVAPSrm
  - String:          ': '
  - INST_MOVAPSrm:   '2'
  - String:          "\n"
  - String:          AND32ri
  - String:          ': '
  - INST_AND32ri:    '1'
  - String:          "\n"
  - String:          MOV32rr
  - String:          ': '
  - INST_MOV32rr:    '1'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         15236
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          MOVAPSrr
  - String:          ': '
  - INST_MOVAPSrr:   '4'
  - String:          "\n"
  - String:          ANDNPSrr
  - String:          ': '
  - INST_ANDNPSrr:   '2'
  - String:          "\n"
  - String:          ANDPSrr
  - String:          ': '
  - INST_ANDPSrr:    '2'
  - String:          "\n"
  - String:          CMPPSrri
  - String:          ': '
  - INST_CMPPSrri:   '2'
  - String:          "\n"
  - String:          MINPSrr
  - String:          ': '
  - INST_MINPSrr:    '2'
  - String:          "\n"
  - String:          MOVUPSmr
  - String:          ': '
  - INST_MOVUPSmr:   '2'
  - String:          "\n"
  - String:          MOVUPSrm
  - String:          ': '
  - INST_MOVUPSrm:   '2'
  - String:          "\n"
  - String:          ORPSrr
  - String:          ': '
  - INST_ORPSrr:     '2'
  - String:          "\n"
  - String:          ADD64ri32
  - String:          ': '
  - INST_ADD64ri32:  '1'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 28, Column: 3 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         30
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMP32rr
  - String:          ': '
  - INST_CMP32rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z11level_audioR6SignalIfEf
Hotness:         26
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          MOVSSrm_alt
  - String:          ': '
  - INST_MOVSSrm_alt: '2'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: './filters.h', Line: 29, Column: 24 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         26
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          MOVAPSrr
  - String:          ': '
  - INST_MOVAPSrr:   '2'
  - String:          "\n"
  - String:          ANDNPSrr
  - String:          ': '
  - INST_ANDNPSrr:   '1'
  - String:          "\n"
  - String:          ANDPSrr
  - String:          ': '
  - INST_ANDPSrr:    '1'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          CMPSSrri
  - String:          ': '
  - INST_CMPSSrri:   '1'
  - String:          "\n"
  - String:          INC64r
  - String:          ': '
  - INST_INC64r:     '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MINSSrr
  - String:          ': '
  - INST_MINSSrr:    '1'
  - String:          "\n"
  - String:          MOVSSmr
  - String:          ': '
  - INST_MOVSSmr:    '1'
  - String:          "\n"
  - String:          MOVSSrm_alt
  - String:          ': '
  - INST_MOVSSrm_alt: '1'
  - String:          "\n"
  - String:          ORPSrr
  - String:          ': '
  - INST_ORPSrr:     '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: mix.cc, Line: 11, Column: 1 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         30
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          RET64
  - String:          ': '
  - INST_RET64:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z11level_audioR6SignalIfEf
Hotness:         0
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          JMP_1
  - String:          ': '
  - INST_JMP_1:      '1'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z11level_audioR6SignalIfEf
Hotness:         0
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          JMP_1
  - String:          ': '
  - INST_JMP_1:      '1'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionCount
DebugLoc:        { File: mix.cc, Line: 8, Column: 0 }
Function:        _Z11level_audioR6SignalIfEf
Hotness:         30
Args:
  - NumInstructions: '81'
  - String:          ' instructions in function'
...
--- !Missed
Pass:            regalloc
Name:            SpillReloadCopies
DebugLoc:        { File: mix.cc, Line: 13, Column: 1 }
Function:        _Z6energyPKfi
Hotness:         300
Args:
  - NumVRCopies:     '1'
  - String:          ' virtual registers copies '
  - TotalCopiesCost: '9.966667e-01'
  - String:          ' total copies cost '
  - String:          generated in function
...
--- !Analysis
Pass:            prologepilog
Name:            StackSize
DebugLoc:        { File: mix.cc, Line: 13, Column: 0 }
Function:        _Z6energyPKfi
Hotness:         300
Args:
  - NumStackBytes:   '0'
  - String:          ' stack bytes in function '''
  - Function:        _Z6energyPKfi
  - String:          ''''
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: mix.cc, Line: 15, Column: 21 }
Function:        _Z6energyPKfi
Hotness:         300
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          TEST32rr
  - String:          ': '
  - INST_TEST32rr:   '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: mix.cc, Line: 15, Column: 21 }
Function:        _Z6energyPKfi
Hotness:         299
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          MOV32rr
  - String:          ': '
  - INST_MOV32rr:    '2'
  - String:          "\n"
  - String:          AND32ri
  - String:          ': '
  - INST_AND32ri:    '1'
  - String:          "\n"
  - String:          CMP32ri
  - String:          ': '
  - INST_CMP32ri:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: mix.cc, Line: 15, Column: 3 }
Function:        _Z6energyPKfi
Hotness:         299
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          AND32ri
  - String:          ': '
  - INST_AND32ri:    '1'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '1'
  - String:          "\n"
  - String:          XORPSrr
  - String:          ': '
  - INST_XORPSrr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: mix.cc, Line: 16, Column: 14 }
Function:        _Z6energyPKfi
Hotness:         307088
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          ADDSSrr
  - String:          ': '
  - INST_ADDSSrr:    '4'
  - String:          "\n"
  - String:          MOVSSrm_alt
  - String:          ': '
  - INST_MOVSSrm_alt: '4'
  - String:          "\n"
  - String:          MULSSrr
  - String:          ': '
  - INST_MULSSrr:    '4'
  - String:          "\n"
  - String:          ADD64ri32
  - String:          ': '
  - INST_ADD64ri32:  '1'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: mix.cc, Line: 15, Column: 3 }
Function:        _Z6energyPKfi
Hotness:         299
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          TEST64rr
  - String:          ': '
  - INST_TEST64rr:   '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: mix.cc, Line: 15, Column: 3 }
Function:        _Z6energyPKfi
Hotness:         224
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          LEA64r
  - String:          ': '
  - INST_LEA64r:     '1'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: mix.cc, Line: 16, Column: 14 }
Function:        _Z6energyPKfi
Hotness:         449
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          ADDSSrr
  - String:          ': '
  - INST_ADDSSrr:    '1'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          INC64r
  - String:          ': '
  - INST_INC64r:     '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOVSSrm_alt
  - String:          ': '
  - INST_MOVSSrm_alt: '1'
  - String:          "\n"
  - String:          MULSSrr
  - String:          ': '
  - INST_MULSSrr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: mix.cc, Line: 17, Column: 3 }
Function:        _Z6energyPKfi
Hotness:         299
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          RET64
  - String:          ': '
  - INST_RET64:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z6energyPKfi
Hotness:         1
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          RET64
  - String:          ': '
  - INST_RET64:      '1'
  - String:          "\n"
  - String:          XORPSrr
  - String:          ': '
  - INST_XORPSrr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z6energyPKfi
Hotness:         0
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          JMP_1
  - String:          ': '
  - INST_JMP_1:      '1'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '1'
  - String:          "\n"
  - String:          XORPSrr
  - String:          ': '
  - INST_XORPSrr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionCount
DebugLoc:        { File: mix.cc, Line: 13, Column: 0 }
Function:        _Z6energyPKfi
Hotness:         300
Args:
  - NumInstructions: '41'
  - String:          ' instructions in function'
...
--- !Missed
Pass:            regalloc
Name:            SpillReloadCopies
DebugLoc:        { File: mix.cc, Line: 20, Column: 1 }
Function:        _Z8saturatePfi
Hotness:         200
Args:
  - NumVRCopies:     '1'
  - String:          ' virtual registers copies '
  - TotalCopiesCost: '1.000000e+00'
  - String:          ' total copies cost '
  - String:          generated in function
...
--- !Analysis
Pass:            prologepilog
Name:            StackSize
DebugLoc:        { File: mix.cc, Line: 20, Column: 0 }
Function:        _Z8saturatePfi
Hotness:         200
Args:
  - NumStackBytes:   '24'
  - String:          ' stack bytes in function '''
  - Function:        _Z8saturatePfi
  - String:          ''''
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: mix.cc, Line: 21, Column: 21 }
Function:        _Z8saturatePfi
Hotness:         200
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          TEST32rr
  - String:          ': '
  - INST_TEST32rr:   '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z8saturatePfi
Hotness:         199
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          PUSH64r
  - String:          ': '
  - INST_PUSH64r:    '3'
  - String:          "\n"
  - String:          MOV32rr
  - String:          ': '
  - INST_MOV32rr:    '1'
  - String:          "\n"
  - String:          MOV64rr
  - String:          ': '
  - INST_MOV64rr:    '1'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: mix.cc, Line: 22, Column: 25 }
Function:        _Z8saturatePfi
Hotness:         819199
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CALL64pcrel32
  - String:          ': '
  - INST_CALL64pcrel32: '1'
  - String:          "\n"
  - String:          CMP64rr
  - String:          ': '
  - INST_CMP64rr:    '1'
  - String:          "\n"
  - String:          INC64r
  - String:          ': '
  - INST_INC64r:     '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOVSSmr
  - String:          ': '
  - INST_MOVSSmr:    '1'
  - String:          "\n"
  - String:          MOVSSrm_alt
  - String:          ': '
  - INST_MOVSSrm_alt: '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
Function:        _Z8saturatePfi
Hotness:         199
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          POP64r
  - String:          ': '
  - INST_POP64r:     '3'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: mix.cc, Line: 23, Column: 1 }
Function:        _Z8saturatePfi
Hotness:         200
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          RET64
  - String:          ': '
  - INST_RET64:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionCount
DebugLoc:        { File: mix.cc, Line: 20, Column: 0 }
Function:        _Z8saturatePfi
Hotness:         200
Args:
  - NumInstructions: '18'
  - String:          ' instructions in function'
...
