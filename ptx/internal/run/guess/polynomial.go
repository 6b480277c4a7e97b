package guess

import (
	"cmp"
	"slices"

	"github.com/warpglass/warpglass/ptx/internal/ir"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
)

// polynomial is an integer as a sum of terms, in which the launch's numbers are still unknowns.
// Nil stands for a value that has no such form. Overflow is ignored.
type polynomial []term

// term is a constant times numbers that are the same for all threads, times at most one that is not.
type term struct {
	coefficient int64
	factors     monomial
	index       *running // or nil
}

// monomial is a product. Its factors stand in the order of their IDs, and then nil.
type monomial [4]*factor

// factor is a number that the launch fixes: an input, a size of the block or the grid, or what an
// instruction makes of such numbers.
type factor struct {
	id   int
	cell *cell
	axis int // without cell and in: %ntid.x, y and z, then %nctaid.x, y and z
	in   *ir.Instruction
	args []polynomial
	cost int // of evaluating it

	decoded *alu.Op // of in, once it is needed
}

// running is a number that counts from zero: a thread's or block's index, the rounds of a loop, or a
// digit of one of those, (n / divisor) % modulus.
type running struct {
	axis             int        // as in axes, or noAxis
	of               polynomial // the n of a digit that has no axis
	divisor, modulus int64      // a modulus of zero is none
	loop             bool
	step             polynomial // what a round of the loop adds; the term's coefficient multiplies it
}

const (
	noAxis    = -1
	mostTerms = 16
	mostCost  = 400
)

func constant(n int64) polynomial { return polynomial{}.plus(polynomial{{coefficient: n}}) }

func (f *factor) alone() polynomial { return polynomial{{coefficient: 1, factors: monomial{f}}} }

func (r *running) alone() polynomial { return polynomial{{coefficient: 1, index: r}} }

func (r *running) isThread() bool { return r != nil && r.axis >= 0 && r.axis < 3 }

func (p polynomial) plus(q polynomial) polynomial {
	if p == nil || q == nil {
		return nil
	}
	sum := append(make(polynomial, 0, len(p)+len(q)), p...)
	for _, t := range q {
		if i := slices.IndexFunc(sum, func(u term) bool { return u.index == t.index && u.factors == t.factors }); i >= 0 {
			sum[i].coefficient += t.coefficient
		} else {
			sum = append(sum, t)
		}
	}
	sum = slices.DeleteFunc(sum, func(t term) bool { return t.coefficient == 0 })
	if len(sum) > mostTerms {
		return nil
	}
	return sum
}

func (p polynomial) minus(q polynomial) polynomial { return p.plus(q.times(constant(-1))) }

func (p polynomial) times(q polynomial) polynomial {
	if p == nil || q == nil {
		return nil
	}
	terms := polynomial{}
	for _, t := range p {
		for _, u := range q {
			factors := slices.Concat(t.factors.list(), u.factors.list())
			if t.index != nil && u.index != nil || len(factors) > len(t.factors) {
				return nil
			}
			slices.SortFunc(factors, func(a, b *factor) int { return a.id - b.id })
			product := term{coefficient: t.coefficient * u.coefficient, index: cmp.Or(t.index, u.index)}
			copy(product.factors[:], factors)
			terms = append(terms, product)
		}
	}
	return polynomial{}.plus(terms)
}

func (m monomial) list() []*factor {
	if end := slices.Index(m[:], nil); end >= 0 {
		return m[:end]
	}
	return m[:]
}

// isUniform reports whether all threads have the same value, in every round of every loop.
func (p polynomial) isUniform() bool {
	return p != nil && !slices.ContainsFunc(p, func(t term) bool { return t.index != nil })
}

// asConstant returns the polynomial's value if it has no unknowns.
func (p polynomial) asConstant() (int64, bool) {
	if len(p) == 1 && p[0] == (term{coefficient: p[0].coefficient}) {
		return p[0].coefficient, true
	}
	return 0, p != nil && len(p) == 0
}

// coefficientOf returns the constant by which an index, or nil, is multiplied together with the factors.
func (p polynomial) coefficientOf(index *running, factors monomial) int64 {
	for _, t := range p {
		if t.index == index && t.factors == factors {
			return t.coefficient
		}
	}
	return 0
}

// eachFactor visits the factors of the polynomial, and those that they are made of.
func (p polynomial) eachFactor(visit func(*factor)) {
	for _, t := range p {
		for _, f := range t.factors.list() {
			visit(f)
			for _, arg := range f.args {
				arg.eachFactor(visit)
			}
		}
	}
}

// cells returns the inputs that the polynomial depends on.
func (p polynomial) cells() (cells []*cell) {
	p.eachFactor(func(f *factor) {
		if f.cell != nil {
			cells = union(cells, []*cell{f.cell})
		}
	})
	return cells
}

// unknowns makes the factors and indices of one walk, each once, so that they can be compared.
type unknowns struct {
	count  int
	sizes  [6]*factor
	inputs map[*cell]*factor
	digits map[[3]int64]*running
}

func (u *unknowns) newFactor(f factor) *factor {
	u.count++
	f.id = u.count
	return &f
}

func (u *unknowns) size(axis int) polynomial {
	if u.sizes[axis] == nil {
		u.sizes[axis] = u.newFactor(factor{axis: axis})
	}
	return u.sizes[axis].alone()
}

func (u *unknowns) input(c *cell) polynomial {
	if u.inputs[c] == nil {
		u.inputs[c] = u.newFactor(factor{cell: c})
	}
	return u.inputs[c].alone()
}

// applied returns an instruction's result as a factor, if its sources are all uniform.
func (u *unknowns) applied(in *ir.Instruction, args ...polynomial) polynomial {
	cost := 1
	for _, arg := range args {
		for _, t := range arg {
			for _, f := range t.factors.list() {
				cost += f.cost + 1
			}
		}
		if !arg.isUniform() || cost > mostCost {
			return nil
		}
	}
	return u.newFactor(factor{in: in, args: args, cost: cost}).alone()
}

func (u *unknowns) digitOf(axis int, divisor, modulus int64) *running {
	if axis < 3 && divisor*modulus >= launch.MaxThreads {
		modulus = 0
	}
	key := [3]int64{int64(axis), divisor, modulus}
	if u.digits[key] == nil {
		u.digits[key] = &running{axis: axis, divisor: divisor, modulus: modulus}
	}
	return u.digits[key]
}

// digit returns (p / divisor) % modulus, for a p that is not uniform.
func (u *unknowns) digit(p polynomial, divisor, modulus int64) polynomial {
	if p == nil || divisor <= 0 || modulus < 0 || divisor > 1<<30 {
		return nil
	}
	if t := p[0]; len(p) == 1 && t.factors[0] == nil && t.index.axis != noAxis && t.coefficient > 0 {
		scale, inner := max(t.coefficient/divisor, 1), max(divisor/t.coefficient, 1)
		if t.coefficient*inner == divisor*scale && modulus%scale == 0 && t.index.modulus%inner == 0 {
			modulus /= scale
			if left := t.index.modulus / inner; left > 0 && (modulus == 0 || left < modulus) {
				modulus = left
			}
			return polynomial{{coefficient: scale, index: u.digitOf(t.index.axis, t.index.divisor*inner, modulus)}}
		}
	}
	return (&running{axis: noAxis, of: p, divisor: divisor, modulus: modulus}).alone()
}

// withRemainders rewrites n - n/k*k, which is how a signed remainder is computed, as the digit n%k.
func (u *unknowns) withRemainders(p polynomial) polynomial {
	for _, t := range p {
		q := t.index
		if q == nil || q.loop || q.modulus != 0 || q.divisor == 1 || t.coefficient != -q.divisor || t.factors[0] != nil {
			continue
		}
		n := q.of
		if q.axis != noAxis {
			n = u.digitOf(q.axis, 1, 0).alone()
		}
		if rest := p.minus(polynomial{t}).minus(n); rest != nil && len(rest) == len(p)-1-len(n) {
			return rest.plus(u.digit(n, 1, q.divisor))
		}
	}
	return p
}
