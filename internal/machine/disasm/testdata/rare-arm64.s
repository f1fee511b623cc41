// Extensions after Armv8.0.
.arch armv9.3-a+memtag+sha3
ldaddal x0, x1, [x2]; stsetb w0, [x1]; swpl w0, w1, [sp]; casa x0, x1, [x2]; caspal x0, x1, x2, x3, [x4]
ldapr x0, [x1]; ldapursh x0, [x1, #-2]; stlur w0, [x1, #4]; ldraa x0, [x1, #-8]!; ldaxp x0, x1, [x2]
paciasp; autibsp; retaa; blraaz x1; braa x1, x2; pacda x0, x1; xpaci x0; autia1716; bti jc
addg x0, x1, #16, #1; stgp x0, x1, [x2, #32]; subp x0, x1, x2; eor3 v0.16b, v1.16b, v2.16b, v3.16b
cpyfp [x0]!, [x1]!, x2!; cpyfm [x0]!, [x1]!, x2!; cpyfe [x0]!, [x1]!, x2!
mrs x0, sp_el0; msr daifset, #3; sdot v0.4s, v1.16b, v2.16b
