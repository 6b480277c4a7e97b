package sim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/numeric/alu"
)

// load lays out and fills the memory that the launch starts with. Nothing is allocated until all
// of it is known to fit.
func (m *Device) load() error {
	m.variableOf, m.functionIndex = map[*syntax.Variable]*Allocation{}, map[string]int{}
	for i, fn := range m.module.Functions {
		m.functionIndex[fn.Name] = i
	}
	for _, b := range m.launch.Buffers {
		m.buffers = append(m.buffers, m.place(&Allocation{Name: b.Name, Space: syntax.Global, Size: uint64(b.Size()), Buffer: b}))
	}
	for i := range m.launch.Steps {
		if err := m.loadKernel(i); err != nil {
			return err
		}
	}
	if err := m.checkFit(); err != nil {
		return err
	}
	for _, a := range slices.Concat(m.globals, m.constMemory) {
		a.data = make([]byte, a.Size)
		if v := a.Variable; v != nil && v.Init != nil && v.Type.Class() != syntax.Opaque {
			m.initialise(a.data, v.Type, append(slices.Clone(v.Dims), int64(max(v.Vector, 1))), v.Init)
		}
	}
	return m.bind()
}

func (m *Device) loadKernel(index int) error {
	k := m.newKernel(index)
	m.kernels = append(m.kernels, k)
	reach := reach{seen: map[any]bool{}}
	reach.function(k.Entry)
	if k.optix != nil {
		for _, program := range []*syntax.Function{k.optix.miss, k.optix.closestHit} {
			if program != nil {
				reach.function(program)
			}
		}
	}
	for _, global := range m.globalsOf(k) {
		reach.variable(m.declared(global.Name))
	}
	reach.run()
	for _, v := range reach.variables {
		if m.variableOf[v] == nil && (v.Space == syntax.Global || v.Space == syntax.Const || v.Space == syntax.Tex) {
			m.variableOf[v] = m.placeVariable(v)
		} else if v.Space == syntax.Local && slices.Contains(m.module.Variables, v) {
			k.moduleLocals = append(k.moduleLocals, v)
		}
	}
	if k.optix != nil {
		k.bindSemantics(reach.variables)
	}
	if k.Cooperative {
		k.gridWorkspace = m.place(&Allocation{Name: "the grid barrier", Space: syntax.Global, Size: 8}).Address
	}
	if err := k.layOutShared(reach.variables, reach.reservedShared); err != nil {
		return err
	}
	return k.fitResidents()
}

func (m *Device) globalsOf(k *Launch) []launch.Global {
	if k.Index == 0 {
		return slices.Concat(m.launch.Globals, k.step.Globals)
	}
	return k.step.Globals
}

// declared returns the variable that a name stands for: its definition, if it has one.
func (m *Device) declared(name string) (found *syntax.Variable) {
	for _, v := range m.module.Variables {
		if v.Name == name && (found == nil || found.Linkage == "extern" && v.Linkage != "extern") {
			found = v
		}
	}
	return found
}

func (m *Device) variableNamed(name string) *Allocation { return m.variableOf[m.declared(name)] }

func (m *Device) placeVariable(v *syntax.Variable) *Allocation {
	a := &Allocation{Name: v.Name, Space: syntax.Global, Size: uint64(min(v.Size(), 1<<50)), Variable: v}
	if v.Linkage == "extern" {
		a.Size, a.undefined = 0, true
		for _, step := range m.launch.Steps {
			for _, global := range slices.Concat(m.launch.Globals, step.Globals) {
				if global.Name == v.Name {
					size, _ := global.Value.Layout(launch.AddressType(m.module))
					a.Size, a.undefined = max(a.Size, uint64(size), uint64(min(v.Size(), 1<<50))), false
				}
			}
		}
	}
	if v.Space == syntax.Const {
		a.Space = syntax.Const
	} else if launch.IsTexture(v) {
		a.Size = 8 // it holds the handle of the texture that is bound to it
	}
	return m.place(a)
}

// place gives a global or constant allocation its address.
func (m *Device) place(a *Allocation) *Allocation {
	list, spacing := &m.globals, m.addresses.spacing
	if a.Address = m.addresses.globals; a.Space == syntax.Const {
		list, spacing, a.Address = &m.constMemory, firstConst, firstConst
	}
	if n := len(*list); n > 0 {
		a.Address = alignUp((*list)[n-1].Address+(*list)[n-1].Size, spacing)
		if n < manyAllocations {
			a.Address += spacing
		} else {
			a.Address = alignUp((*list)[n-1].Address+(*list)[n-1].Size, 4096) + 4096
		}
	}
	*list = append(*list, a)
	m.used = min(m.used+int64(a.Size), 1<<60)
	return a
}

// manyAllocations is how many get wide gaps between them. The rest lie closer, or they would not fit.
const manyAllocations = 1024

func (m *Device) checkFit() error {
	if m.used > m.limits.Memory {
		return fmt.Errorf("the buffers and the module's variables take %s, more than the memory limit of %s",
			launch.FormatSize(m.used), launch.FormatSize(m.limits.Memory))
	}
	if n := len(m.globals); n > 0 && m.globals[n-1].Address+m.globals[n-1].Size > m.addresses.heap {
		return fmt.Errorf("the buffers take %s, more than the module's addresses can reach", launch.FormatSize(m.used))
	}
	return nil
}

func (m *Device) bind() error {
	binder := &launch.Binder{
		Module:    m.module,
		Address:   func(b *launch.Buffer) uint64 { return m.Buffer(b).Address },
		TensorMap: func(t *launch.TensorMap) ([]byte, error) { return m.encodeTensorMap(t), nil },
		Texture:   m.kernels[0].addTexture,
	}
	for _, a := range m.buffers {
		if err := binder.Fill(a.Buffer, a.data); err != nil {
			return err
		}
	}
	for _, k := range m.kernels {
		if err := k.bind(binder, m.globalsOf(k)); err != nil {
			return err
		}
	}
	return nil
}

// initialise writes an initialiser over data, which is an array with these sizes.
func (m *Device) initialise(data []byte, t syntax.Type, dims []int64, init *syntax.Operand) {
	if init.Kind != syntax.Vector {
		putUpTo(data, t.Bytes(), m.initialValue(init, t))
		return
	}
	inner := dims[min(1, len(dims)):]
	offset := int64(0)
	for i := 0; i < len(init.Items) && offset < int64(len(data)); i++ {
		m.initialise(data[offset:], t, inner, &init.Items[i])
		size := int64(t.Bytes())
		if init.Items[i].Kind == syntax.Vector {
			for _, n := range inner {
				size *= n
			}
		}
		offset += size
	}
}

func (m *Device) initialValue(o *syntax.Operand, t syntax.Type) uint64 {
	switch o.Kind {
	case syntax.Int, syntax.Float32, syntax.Float64:
		return alu.Immediate(o, t)
	case syntax.FuncRef:
		return m.functionAddress(o.Func)
	case syntax.Symbol:
		if a := m.variableOf[o.Var]; a != nil {
			return a.Address + o.Value
		}
	case syntax.Call:
		if len(o.Items) == 1 {
			return m.initialCall(o)
		}
	}
	return 0
}

// initialCall evaluates generic(x), or a mask such as 0xff00(x), which picks one byte.
func (m *Device) initialCall(o *syntax.Operand) uint64 {
	value := m.initialValue(&o.Items[0], syntax.U64)
	if mask, err := strconv.ParseUint(o.Name, 0, 64); err == nil && mask != 0 {
		return value & mask / (mask & -mask)
	}
	if a := m.variableOf[o.Items[0].Var]; a != nil {
		value += m.addresses.window(a.Space)
	}
	return value + o.Value
}

// reach finds the variables that a kernel can name, through its calls and their initialisers.
type reach struct {
	seen      map[any]bool
	variables []*syntax.Variable
	work      []*syntax.Operand
	functions []*syntax.Function

	reservedShared bool // it asks where the system's part of shared memory is
}

func (r *reach) function(fn *syntax.Function) {
	if fn = definitionOf(fn); !r.seen[fn] {
		r.seen[fn] = true
		r.functions = append(r.functions, fn)
	}
}

func (r *reach) variable(v *syntax.Variable) {
	if v.Space != syntax.RegSpace && !r.seen[v] {
		r.seen[v] = true
		r.variables = append(r.variables, v)
		if v.Init != nil {
			r.work = append(r.work, v.Init)
		}
	}
}

func (r *reach) visit(o *syntax.Operand) {
	if o.Kind == syntax.FuncRef {
		r.function(o.Func)
	} else if o.Var != nil {
		r.variable(o.Var)
	} else if o.Kind == syntax.Special && strings.HasPrefix(o.Name, "%reserved_smem") {
		r.reservedShared = true
	}
}

// run follows everything noted so far, and leaves the variables in source order.
func (r *reach) run() {
	for len(r.work)+len(r.functions) > 0 {
		work, functions := r.work, r.functions
		r.work, r.functions = nil, nil
		for _, init := range work {
			init.Walk(r.visit)
		}
		for _, fn := range functions {
			for pc := range fn.Code {
				for i := range fn.Code[pc].Operands {
					fn.Code[pc].Operands[i].Walk(r.visit)
				}
			}
		}
	}
	slices.SortStableFunc(r.variables, func(a, b *syntax.Variable) int { return int(a.NameSpan.Start - b.NameSpan.Start) })
}
