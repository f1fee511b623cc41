package x86

// x87 holds the memory and the register forms of the opcodes d8 to df. AT&T
// syntax swaps fsub with fsubr, and fdiv with fdivr, where st(i) gets the result.
var x87 = [8][2]form{
	{
		{does: byReg, variants: []form{
			{"fadds/fadd", "Md", reads, nil}, {"fmuls/fmul", "Md", reads, nil}, {"fcoms/fcom", "Md", reads, nil},
			{"fcomps/fcomp", "Md", reads, nil}, {"fsubs/fsub", "Md", reads, nil}, {"fsubrs/fsubr", "Md", reads, nil},
			{"fdivs/fdiv", "Md", reads, nil}, {"fdivrs/fdivr", "Md", reads, nil},
		}},
		{does: byReg, variants: []form{
			{"fadd", "T-F-", reads, nil}, {"fmul", "T-F-", reads, nil}, {"fcom", "F-", reads, nil}, {"fcomp", "F-", reads, nil},
			{"fsub", "T-F-", reads, nil}, {"fsubr", "T-F-", reads, nil}, {"fdiv", "T-F-", reads, nil},
			{"fdivr", "T-F-", reads, nil},
		}},
	},
	{
		{does: byReg, variants: []form{
			{"flds/fld", "Md", reads, nil}, {}, {"fsts/fst", "Md", sets, nil}, {"fstps/fstp", "Md", sets, nil},
			{"fldenv", "M-", reads, nil}, {"fldcw", "Mw", reads, nil}, {"fnstenv", "M-", sets, nil}, {"fnstcw", "Mw", sets, nil},
		}},
		{does: byReg, variants: []form{
			{"fld", "F-", reads, nil}, {"fxch", "F-", reads, nil}, {does: byRM, variants: []form{{"fnop", "", reads, nil}}}, {},
			{does: byRM, variants: []form{
				{"fchs", "", reads, nil}, {"fabs", "", reads, nil}, {}, {}, {"ftst", "", reads, nil}, {"fxam", "", reads, nil},
			}},
			{does: byRM, variants: []form{
				{"fld1", "", reads, nil}, {"fldl2t", "", reads, nil}, {"fldl2e", "", reads, nil}, {"fldpi", "", reads, nil},
				{"fldlg2", "", reads, nil}, {"fldln2", "", reads, nil}, {"fldz", "", reads, nil},
			}},
			{does: byRM, variants: []form{
				{"f2xm1", "", reads, nil}, {"fyl2x", "", reads, nil}, {"fptan", "", reads, nil}, {"fpatan", "", reads, nil},
				{"fxtract", "", reads, nil}, {"fprem1", "", reads, nil}, {"fdecstp", "", reads, nil}, {"fincstp", "", reads, nil},
			}},
			{does: byRM, variants: []form{
				{"fprem", "", reads, nil}, {"fyl2xp1", "", reads, nil}, {"fsqrt", "", reads, nil}, {"fsincos", "", reads, nil},
				{"frndint", "", reads, nil}, {"fscale", "", reads, nil}, {"fsin", "", reads, nil}, {"fcos", "", reads, nil},
			}},
		}},
	},
	{
		{does: byReg, variants: []form{
			{"fiaddl/fiadd", "Md", reads, nil}, {"fimull/fimul", "Md", reads, nil}, {"ficoml/ficom", "Md", reads, nil},
			{"ficompl/ficomp", "Md", reads, nil}, {"fisubl/fisub", "Md", reads, nil}, {"fisubrl/fisubr", "Md", reads, nil},
			{"fidivl/fidiv", "Md", reads, nil}, {"fidivrl/fidivr", "Md", reads, nil},
		}},
		{does: byReg, variants: []form{
			{"fcmovb", "T-F-", reads, nil}, {"fcmove", "T-F-", reads, nil}, {"fcmovbe", "T-F-", reads, nil},
			{"fcmovu", "T-F-", reads, nil}, {}, {does: byRM, variants: []form{{}, {"fucompp", "", reads, nil}}},
		}},
	},
	{
		{does: byReg, variants: []form{
			{"fildl/fild", "Md", reads, nil}, {"fisttpl/fisttp", "Md", sets, nil}, {"fistl/fist", "Md", sets, nil},
			{"fistpl/fistp", "Md", sets, nil}, {}, {"fldt/fld", "Mt", reads, nil}, {}, {"fstpt/fstp", "Mt", sets, nil},
		}},
		{does: byReg, variants: []form{
			{"fcmovnb", "T-F-", reads, nil}, {"fcmovne", "T-F-", reads, nil}, {"fcmovnbe", "T-F-", reads, nil},
			{"fcmovnu", "T-F-", reads, nil},
			{does: byRM, variants: []form{{}, {}, {"fnclex", "", reads, nil}, {"fninit", "", reads, nil}}},
			{"fucomi", "T-F-", reads, nil}, {"fcomi", "T-F-", reads, nil},
		}},
	},
	{
		{does: byReg, variants: []form{
			{"faddl/fadd", "Mq", reads, nil}, {"fmull/fmul", "Mq", reads, nil}, {"fcoml/fcom", "Mq", reads, nil},
			{"fcompl/fcomp", "Mq", reads, nil}, {"fsubl/fsub", "Mq", reads, nil}, {"fsubrl/fsubr", "Mq", reads, nil},
			{"fdivl/fdiv", "Mq", reads, nil}, {"fdivrl/fdivr", "Mq", reads, nil},
		}},
		{does: byReg, variants: []form{
			{"fadd", "F-T-", reads, nil}, {"fmul", "F-T-", reads, nil}, {}, {}, {"fsub/fsubr", "F-T-", reads, nil},
			{"fsubr/fsub", "F-T-", reads, nil}, {"fdiv/fdivr", "F-T-", reads, nil}, {"fdivr/fdiv", "F-T-", reads, nil},
		}},
	},
	{
		{does: byReg, variants: []form{
			{"fldl/fld", "Mq", reads, nil}, {"fisttpll/fisttp", "Mq", sets, nil}, {"fstl/fst", "Mq", sets, nil},
			{"fstpl/fstp", "Mq", sets, nil}, {"frstor", "M-", reads, nil}, {}, {"fnsave", "M-", sets, nil},
			{"fnstsw", "Mw", sets, nil},
		}},
		{does: byReg, variants: []form{
			{"ffree", "F-", reads, nil}, {}, {"fst", "F-", reads, nil}, {"fstp", "F-", reads, nil}, {"fucom", "F-", reads, nil},
			{"fucomp", "F-", reads, nil},
		}},
	},
	{
		{does: byReg, variants: []form{
			{"fiadds/fiadd", "Mw", reads, nil}, {"fimuls/fimul", "Mw", reads, nil}, {"ficoms/ficom", "Mw", reads, nil},
			{"ficomps/ficomp", "Mw", reads, nil}, {"fisubs/fisub", "Mw", reads, nil}, {"fisubrs/fisubr", "Mw", reads, nil},
			{"fidivs/fidiv", "Mw", reads, nil}, {"fidivrs/fidivr", "Mw", reads, nil},
		}},
		{does: byReg, variants: []form{
			{"faddp", "F-T-", reads, nil}, {"fmulp", "F-T-", reads, nil}, {},
			{does: byRM, variants: []form{{}, {"fcompp", "", reads, nil}}}, {"fsubp/fsubrp", "F-T-", reads, nil},
			{"fsubrp/fsubp", "F-T-", reads, nil}, {"fdivp/fdivrp", "F-T-", reads, nil}, {"fdivrp/fdivp", "F-T-", reads, nil},
		}},
	},
	{
		{does: byReg, variants: []form{
			{"filds/fild", "Mw", reads, nil}, {"fisttps/fisttp", "Mw", sets, nil}, {"fists/fist", "Mw", sets, nil},
			{"fistps/fistp", "Mw", sets, nil}, {"fbld", "Mt", reads, nil}, {"fildll/fild", "Mq", reads, nil},
			{"fbstp", "Mt", sets, nil}, {"fistpll/fistp", "Mq", sets, nil},
		}},
		{does: byReg, variants: []form{
			{"ffreep", "F-", reads, nil}, {}, {}, {}, {does: byRM, variants: []form{{"fnstsw", "Aw", sets, nil}}},
			{"fucomip", "T-F-", reads, nil}, {"fcomip", "T-F-", reads, nil},
		}},
	},
}
