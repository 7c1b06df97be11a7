--- !Missed
Pass:            regalloc
Name:            SpillReloadCopies
DebugLoc:        { File: curve.cc, Line: 3, Column: 1 }
Function:        _Z6softenf
Hotness:         819200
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
DebugLoc:        { File: curve.cc, Line: 3, Column: 0 }
Function:        _Z6softenf
Hotness:         819200
Args:
  - NumStackBytes:   '0'
  - String:          ' stack bytes in function '''
  - Function:        _Z6softenf
  - String:          ''''
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionMix
DebugLoc:        { File: curve.cc, Line: 3, Column: 53 }
Function:        _Z6softenf
Hotness:         819200
Args:
  - String:          'BasicBlock: '
  - BasicBlock:      ''
  - String:          "\n"
  - String:          MULSSrr
  - String:          ': '
  - INST_MULSSrr:    '2'
  - String:          "\n"
  - String:          ADDSSrr
  - String:          ': '
  - INST_ADDSSrr:    '1'
  - String:          "\n"
  - String:          DIVSSrm
  - String:          ': '
  - INST_DIVSSrm:    '1'
  - String:          "\n"
  - String:          MOVAPSrr
  - String:          ': '
  - INST_MOVAPSrr:   '1'
  - String:          "\n"
  - String:          RET64
  - String:          ': '
  - INST_RET64:      '1'
  - String:          "\n"
...
--- !Analysis
Pass:            asm-printer
Name:            InstructionCount
DebugLoc:        { File: curve.cc, Line: 3, Column: 0 }
Function:        _Z6softenf
Hotness:         819200
Args:
  - NumInstructions: '6'
  - String:          ' instructions in function'
...
