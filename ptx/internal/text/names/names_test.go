package names

import "testing"

func TestNames(t *testing.T) {
	for _, c := range []struct{ symbol, full, short string }{
		{"saxpy", "saxpy", "saxpy"},
		{"_Zbroken", "_Zbroken", "_Zbroken"},
		{"_Z6helperPKfi$1", "helper(float const*, int)", "helper"},
		{"_Z4tileILi32EEvPKf", "void tile<32>(float const*)", "tile<32>"},
		{"_ZN12_GLOBAL__N_14tailEi", "(anonymous namespace)::tail(int)", "tail"},
		{"_ZN3VecclEi", "Vec::operator()(int)", "Vec::operator()"},
		{"_ZltRK3VecS1_", "operator<(Vec const&, Vec const&)", "operator<"},
		{"unsigned int sum<int>(int*)", "unsigned int sum<int>(int*)", "sum<int>"},
		{
			"_ZN4gemm6KernelINS_27AVeryLongMainLoopPolicyNameENS_23AVeryLongEpiloguePolicyEEEvi",
			"void gemm::Kernel<gemm::AVeryLongMainLoopPolicyName, gemm::AVeryLongEpiloguePolicy>(int)", "gemm::Kernel<…>",
		},
	} {
		if full, short := Full(c.symbol), Short(c.symbol); full != c.full || short != c.short {
			t.Errorf("%s: got %q and %q, want %q and %q", c.symbol, full, short, c.full, c.short)
		}
	}
}
