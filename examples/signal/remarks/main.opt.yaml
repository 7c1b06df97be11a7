--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 19, Column: 3 }
Function:        main
Args:
  - Callee:          printf
    DebugLoc:        { File: main.cc, Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
Function:        main
Args:
  - Callee:          _Z12level_countsR6SignalIiEi
    DebugLoc:        { File: './mix.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 15, Column: 34 }
Function:        main
Args:
  - Callee:          _Z6energyPKfi
    DebugLoc:        { File: './mix.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 16, Column: 25 }
Function:        main
Args:
  - Callee:          _Z8saturatePfi
    DebugLoc:        { File: './mix.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 17, Column: 26 }
Function:        main
Args:
  - Callee:          _Z11level_audioR6SignalIfEf
    DebugLoc:        { File: './mix.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 19, Column: 3 }
Function:        main
Args:
  - Callee:          printf
    DebugLoc:        { File: main.cc, Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
Function:        main
Args:
  - Callee:          _Z12level_countsR6SignalIiEi
    DebugLoc:        { File: './mix.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 15, Column: 34 }
Function:        main
Args:
  - Callee:          _Z6energyPKfi
    DebugLoc:        { File: './mix.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 16, Column: 25 }
Function:        main
Args:
  - Callee:          _Z8saturatePfi
    DebugLoc:        { File: './mix.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 17, Column: 26 }
Function:        main
Args:
  - Callee:          _Z11level_audioR6SignalIfEf
    DebugLoc:        { File: './mix.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 19, Column: 3 }
Function:        main
Hotness:         1
Args:
  - Callee:          printf
    DebugLoc:        { File: main.cc, Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
Function:        main
Hotness:         600
Args:
  - Callee:          _Z12level_countsR6SignalIiEi
    DebugLoc:        { File: './mix.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 15, Column: 34 }
Function:        main
Hotness:         300
Args:
  - Callee:          _Z6energyPKfi
    DebugLoc:        { File: './mix.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 16, Column: 25 }
Function:        main
Hotness:         200
Args:
  - Callee:          _Z8saturatePfi
    DebugLoc:        { File: './mix.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            inline
Name:            NoDefinition
DebugLoc:        { File: main.cc, Line: 17, Column: 26 }
Function:        main
Hotness:         30
Args:
  - Callee:          _Z11level_audioR6SignalIfEf
    DebugLoc:        { File: './mix.h', Line: 0, Column: 0 }
  - String:          ' will not be inlined into '
  - Caller:          main
    DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
  - String:          ' because its definition is unavailable'
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 15, Column: 47 }
Function:        main
Hotness:         300
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 16, Column: 40 }
Function:        main
Hotness:         200
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 15, Column: 47 }
Function:        main
Hotness:         300
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Passed
Pass:            licm
Name:            Hoisted
DebugLoc:        { File: main.cc, Line: 15, Column: 62 }
Function:        main
Hotness:         300
Args:
  - String:          'hoisting '
  - Inst:            getelementptr
    DebugLoc:        { File: main.cc, Line: 15, Column: 62 }
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 15, Column: 62 }
Function:        main
Hotness:         300
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 16, Column: 40 }
Function:        main
Hotness:         200
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Passed
Pass:            licm
Name:            Hoisted
DebugLoc:        { File: main.cc, Line: 16, Column: 55 }
Function:        main
Hotness:         200
Args:
  - String:          'hoisting '
  - Inst:            getelementptr
    DebugLoc:        { File: main.cc, Line: 16, Column: 55 }
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 16, Column: 55 }
Function:        main
Hotness:         200
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Passed
Pass:            TTI
Name:            DontUnroll
DebugLoc:        { File: main.cc, Line: 13, Column: 3 }
Function:        main
Hotness:         600
Args:
  - String:          'advising against unrolling the loop because it contains a '
  - Call:            call
    DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 15, Column: 47 }
Function:        main
Hotness:         300
Args:
  - String:          'load of type '
  - Type:            ptr
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: main.cc, Line: 16, Column: 40 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 15, Column: 62 }
Function:        main
Hotness:         300
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: main.cc, Line: 16, Column: 55 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 16, Column: 40 }
Function:        main
Hotness:         200
Args:
  - String:          'load of type '
  - Type:            ptr
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: main.cc, Line: 15, Column: 47 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 16, Column: 40 }
Function:        main
Hotness:         200
Args:
  - String:          'load of type '
  - Type:            ptr
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: main.cc, Line: 15, Column: 47 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 15, Column: 34 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 16, Column: 55 }
Function:        main
Hotness:         200
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: main.cc, Line: 15, Column: 62 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 16, Column: 55 }
Function:        main
Hotness:         200
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: main.cc, Line: 15, Column: 62 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 15, Column: 34 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 19, Column: 21 }
Function:        main
Hotness:         1
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 17, Column: 26 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 19, Column: 21 }
Function:        main
Hotness:         1
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 19, Column: 21 }
Function:        main
Hotness:         1
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 15, Column: 34 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 19, Column: 21 }
Function:        main
Hotness:         1
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 16, Column: 25 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 15, Column: 47 }
Function:        main
Hotness:         300
Args:
  - String:          'load of type '
  - Type:            ptr
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: main.cc, Line: 16, Column: 40 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 15, Column: 62 }
Function:        main
Hotness:         300
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: main.cc, Line: 16, Column: 55 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 16, Column: 40 }
Function:        main
Hotness:         200
Args:
  - String:          'load of type '
  - Type:            ptr
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: main.cc, Line: 15, Column: 47 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 16, Column: 40 }
Function:        main
Hotness:         200
Args:
  - String:          'load of type '
  - Type:            ptr
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: main.cc, Line: 15, Column: 47 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 15, Column: 34 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 16, Column: 55 }
Function:        main
Hotness:         200
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: main.cc, Line: 15, Column: 62 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 16, Column: 55 }
Function:        main
Hotness:         200
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' in favor of '
  - OtherAccess:     load
    DebugLoc:        { File: main.cc, Line: 15, Column: 62 }
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 15, Column: 34 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 19, Column: 21 }
Function:        main
Hotness:         1
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 19, Column: 21 }
Function:        main
Hotness:         1
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 15, Column: 34 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 19, Column: 21 }
Function:        main
Hotness:         1
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 16, Column: 25 }
...
--- !Missed
Pass:            gvn
Name:            LoadClobbered
DebugLoc:        { File: main.cc, Line: 19, Column: 21 }
Function:        main
Hotness:         1
Args:
  - String:          'load of type '
  - Type:            i32
  - String:          ' not eliminated'
  - String:          ' because it is clobbered by '
  - ClobberedBy:     call
    DebugLoc:        { File: main.cc, Line: 17, Column: 26 }
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 15, Column: 47 }
Function:        main
Hotness:         300
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 15, Column: 62 }
Function:        main
Hotness:         300
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 16, Column: 40 }
Function:        main
Hotness:         200
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 16, Column: 55 }
Function:        main
Hotness:         200
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Analysis
Pass:            loop-vectorize
Name:            NoCFGForSelect
DebugLoc:        { File: main.cc, Line: 15, Column: 25 }
Function:        main
Hotness:         300
Args:
  - String:          'loop not vectorized: '
  - String:          Control flow cannot be substituted for a select
...
--- !Analysis
Pass:            loop-vectorize
Name:            CantVectorizeLibcall
DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
Function:        main
Hotness:         600
Args:
  - String:          'loop not vectorized: '
  - String:          call instruction cannot be vectorized
...
--- !Analysis
Pass:            loop-vectorize
Name:            CantVectorizeLibcall
DebugLoc:        { File: main.cc, Line: 15, Column: 34 }
Function:        main
Hotness:         300
Args:
  - String:          'loop not vectorized: '
  - String:          call instruction cannot be vectorized
...
--- !Analysis
Pass:            loop-vectorize
Name:            CantVectorizeLibcall
DebugLoc:        { File: main.cc, Line: 16, Column: 25 }
Function:        main
Hotness:         200
Args:
  - String:          'loop not vectorized: '
  - String:          call instruction cannot be vectorized
...
--- !Analysis
Pass:            loop-vectorize
Name:            CantVectorizeLibcall
DebugLoc:        { File: main.cc, Line: 17, Column: 26 }
Function:        main
Hotness:         30
Args:
  - String:          'loop not vectorized: '
  - String:          call instruction cannot be vectorized
...
--- !Analysis
Pass:            loop-vectorize
Name:            CantVectorizeInstruction
DebugLoc:        { File: main.cc, Line: 13, Column: 3 }
Function:        main
Hotness:         600
Args:
  - String:          'loop not vectorized: '
  - String:          instruction cannot be vectorized
...
--- !Missed
Pass:            loop-vectorize
Name:            MissedDetails
DebugLoc:        { File: main.cc, Line: 13, Column: 3 }
Function:        main
Hotness:         600
Args:
  - String:          loop not vectorized
...
--- !Passed
Pass:            TTI
Name:            DontUnroll
DebugLoc:        { File: main.cc, Line: 13, Column: 3 }
Function:        main
Hotness:         600
Args:
  - String:          'advising against unrolling the loop because it contains a '
  - Call:            call
    DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 15, Column: 47 }
Function:        main
Hotness:         300
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 15, Column: 62 }
Function:        main
Hotness:         300
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 16, Column: 40 }
Function:        main
Hotness:         200
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Missed
Pass:            licm
Name:            LoadWithLoopInvariantAddressInvalidated
DebugLoc:        { File: main.cc, Line: 16, Column: 55 }
Function:        main
Hotness:         200
Args:
  - String:          failed to move load with loop-invariant address because the loop may invalidate its value
...
--- !Missed
Pass:            regalloc
Name:            LoopSpillReloadCopies
DebugLoc:        { File: main.cc, Line: 13, Column: 3 }
Function:        main
Hotness:         600
Args:
  - NumSpills:       '1'
  - String:          ' spills '
  - TotalSpillsCost: '3.000000e+02'
  - String:          ' total spills cost '
  - NumReloads:      '1'
  - String:          ' reloads '
  - TotalReloadsCost: '3.000000e+02'
  - String:          ' total reloads cost '
  - NumVRCopies:     '3'
  - String:          ' virtual registers copies '
  - TotalCopiesCost: '1.230000e+03'
  - String:          ' total copies cost '
  - String:          generated in loop
...
--- !Missed
Pass:            regalloc
Name:            SpillReloadCopies
DebugLoc:        { File: main.cc, Line: 9, Column: 1 }
Function:        main
Hotness:         1
Args:
  - NumSpills:       '2'
  - String:          ' spills '
  - TotalSpillsCost: '3.010000e+02'
  - String:          ' total spills cost '
  - NumReloads:      '2'
  - String:          ' reloads '
  - TotalReloadsCost: '3.010000e+02'
  - String:          ' total reloads cost '
  - NumVRCopies:     '3'
  - String:          ' virtual registers copies '
  - TotalCopiesCost: '1.230000e+03'
  - String:          ' total copies cost '
  - String:          generated in function
...
--- !Analysis
Pass:            prologepilog
Name:            StackSize
DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
Function:        main
Hotness:         1
Args:
  - NumStackBytes:   '88'
  - String:          ' stack bytes in function '''
  - Function:        main
  - String:          ''''
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: main.cc, Line: 10, Column: 15 }
Function:        main
Hotness:         1
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          PUSH64r
  - String:          ': '
  - INST_PUSH64r:    '4'
  - String:          "\n"
  - String:          LEA64r
  - String:          ': '
  - INST_LEA64r:     '2'
  - String:          "\n"
  - String:          MOVAPSmr
  - String:          ': '
  - INST_MOVAPSmr:   '2'
  - String:          "\n"
  - String:          MOVUPSrm
  - String:          ': '
  - INST_MOVUPSrm:   '2'
  - String:          "\n"
  - String:          JMP_1
  - String:          ': '
  - INST_JMP_1:      '1'
  - String:          "\n"
  - String:          MOVSSmr
  - String:          ': '
  - INST_MOVSSmr:    '1'
  - String:          "\n"
  - String:          SUB64ri32
  - String:          ': '
  - INST_SUB64ri32:  '1'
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
DebugLoc:        { File: main.cc, Line: 0, Column: 0 }
Function:        main
Hotness:         600
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          ADD16rr
  - String:          ': '
  - INST_ADD16rr:    '1'
  - String:          "\n"
  - String:          AND32ri
  - String:          ': '
  - INST_AND32ri:    '1'
  - String:          "\n"
  - String:          IMUL32rri
  - String:          ': '
  - INST_IMUL32rri:  '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          LEA64_32r
  - String:          ': '
  - INST_LEA64_32r:  '1'
  - String:          "\n"
  - String:          NEG32r
  - String:          ': '
  - INST_NEG32r:     '1'
  - String:          "\n"
  - String:          SHR32ri
  - String:          ': '
  - INST_SHR32ri:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: main.cc, Line: 13, Column: 41 }
Function:        main
Hotness:         600
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CMP32ri
  - String:          ': '
  - INST_CMP32ri:    '1'
  - String:          "\n"
  - String:          INC32r
  - String:          ': '
  - INST_INC32r:     '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: main.cc, Line: 14, Column: 5 }
Function:        main
Hotness:         600
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CALL64pcrel32
  - String:          ': '
  - INST_CALL64pcrel32: '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          MOV32rr
  - String:          ': '
  - INST_MOV32rr:    '1'
  - String:          "\n"
  - String:          MOV64rr
  - String:          ': '
  - INST_MOV64rr:    '1'
  - String:          "\n"
  - String:          TEST8ri
  - String:          ': '
  - INST_TEST8ri:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: main.cc, Line: 15, Column: 47 }
Function:        main
Hotness:         300
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          ADDSSrr
  - String:          ': '
  - INST_ADDSSrr:    '1'
  - String:          "\n"
  - String:          CALL64pcrel32
  - String:          ': '
  - INST_CALL64pcrel32: '1'
  - String:          "\n"
  - String:          MOV32rm
  - String:          ': '
  - INST_MOV32rm:    '1'
  - String:          "\n"
  - String:          MOV64rm
  - String:          ': '
  - INST_MOV64rm:    '1'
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
DebugLoc:        { File: main.cc, Line: 0, Column: 0 }
Function:        main
Hotness:         600
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          ADD16rr
  - String:          ': '
  - INST_ADD16rr:    '1'
  - String:          "\n"
  - String:          IMUL32rri
  - String:          ': '
  - INST_IMUL32rri:  '1'
  - String:          "\n"
  - String:          JCC_1
  - String:          ': '
  - INST_JCC_1:      '1'
  - String:          "\n"
  - String:          LEA64_32r
  - String:          ': '
  - INST_LEA64_32r:  '1'
  - String:          "\n"
  - String:          MOVZX32rr16
  - String:          ': '
  - INST_MOVZX32rr16: '1'
  - String:          "\n"
  - String:          NEG32r
  - String:          ': '
  - INST_NEG32r:     '1'
  - String:          "\n"
  - String:          SHR32ri
  - String:          ': '
  - INST_SHR32ri:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: main.cc, Line: 16, Column: 40 }
Function:        main
Hotness:         200
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CALL64pcrel32
  - String:          ': '
  - INST_CALL64pcrel32: '1'
  - String:          "\n"
  - String:          JMP_1
  - String:          ': '
  - INST_JMP_1:      '1'
  - String:          "\n"
  - String:          MOV32rm
  - String:          ': '
  - INST_MOV32rm:    '1'
  - String:          "\n"
  - String:          MOV64rm
  - String:          ': '
  - INST_MOV64rm:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: main.cc, Line: 17, Column: 26 }
Function:        main
Hotness:         30
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          CALL64pcrel32
  - String:          ': '
  - INST_CALL64pcrel32: '1'
  - String:          "\n"
  - String:          JMP_1
  - String:          ': '
  - INST_JMP_1:      '1'
  - String:          "\n"
  - String:          MOV64rr
  - String:          ': '
  - INST_MOV64rr:    '1'
  - String:          "\n"
  - String:          MOVSSrm_alt
  - String:          ': '
  - INST_MOVSSrm_alt: '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: main.cc, Line: 19, Column: 21 }
Function:        main
Hotness:         1
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          POP64r
  - String:          ': '
  - INST_POP64r:     '4'
  - String:          "\n"
  - String:          ADD64ri32
  - String:          ': '
  - INST_ADD64ri32:  '1'
  - String:          "\n"
  - String:          CALL64pcrel32
  - String:          ': '
  - INST_CALL64pcrel32: '1'
  - String:          "\n"
  - String:          CVTSS2SDrr
  - String:          ': '
  - INST_CVTSS2SDrr: '1'
  - String:          "\n"
  - String:          LEA64r
  - String:          ': '
  - INST_LEA64r:     '1'
  - String:          "\n"
  - String:          MOV32rm
  - String:          ': '
  - INST_MOV32rm:    '1'
  - String:          "\n"
  - String:          MOV8ri
  - String:          ': '
  - INST_MOV8ri:     '1'
  - String:          "\n"
  - String:          MOVSSrm_alt
  - String:          ': '
  - INST_MOVSSrm_alt: '1'
  - String:          "\n"
  - String:          RET64
  - String:          ': '
  - INST_RET64:      '1'
  - String:          "\n"
  - String:          XOR32rr
  - String:          ': '
  - INST_XOR32rr:    '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionCount
DebugLoc:        { File: main.cc, Line: 9, Column: 0 }
Function:        main
Hotness:         1
Args:
  - NumInstructions: '64'
  - String:          ' instructions in function'
...
