package sim

import (
	"fmt"

	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/numeric/texture"
)

// Launch is one step of a launch.
type Launch struct {
	Index                int // in the launch's Steps
	Program              *Program
	Entry                *syntax.Function
	Grid, Block, Cluster [3]uint32
	Cooperative          bool
	DynamicShared        int

	machine            *Device
	step               *launch.Step
	optix              *optixModel // nil for an ordinary kernel
	clusterGrid        [3]uint32
	clusters           int64
	totalThreads       int64 // if the last block is not full, as in an OptiX launch; otherwise zero
	explicitCluster    bool
	usesClusterBarrier bool
	maxResident        int   // clusters
	clusterBytes       int64 // about how much memory one takes
	gridWorkspace      uint64
	shared, params     []*Allocation
	variableOf         map[*syntax.Variable]*Allocation // of those
	staticShared       int
	sharedEnd          int
	moduleLocals       []*syntax.Variable // .local outside any function, as in old PTX; they lie in the entry's frame
	writes             []globalWrite
	arrays             []*texture.Texture // those that are copied from their buffers when it starts
	functions          map[*syntax.Function]*Function
	tid                [4][]Row
}

// globalWrite is a value that the launch puts over the start of a variable.
type globalWrite struct {
	to    *Allocation
	bytes []byte
}

// WarpsPerBlock returns the number of warps in each block.
func (k *Launch) WarpsPerBlock() int { return int(volume(k.Block)+WarpSize-1) / WarpSize }

func (m *Device) newKernel(index int) *Launch {
	step := m.launch.Steps[index]
	entry := m.module.Function(step.Kernel)
	k := &Launch{
		Index: index, Program: m.program, Entry: entry, Grid: step.Grid, Block: step.Block, Cluster: step.ClusterOf(entry),
		Cooperative: step.Cooperative, DynamicShared: int(step.SharedBytes), machine: m, step: step,
		explicitCluster: step.Cluster != launch.Dim{} || entry.Directive("reqnctapercluster") != nil,
		variableOf:      map[*syntax.Variable]*Allocation{}, functions: map[*syntax.Function]*Function{},
	}
	if step.OptiX != nil {
		k.prepareOptiX(step.OptiX)
	}
	for axis := range k.Grid {
		k.clusterGrid[axis] = k.Grid[axis] / k.Cluster[axis]
	}
	k.clusters = volume(k.clusterGrid)
	return k
}

// layOutShared places the shared variables that the kernel can reach. The gaps between them are
// whole rounds of the banks, so conflicts are those of the packed layout that a GPU has.
func (k *Launch) layOutShared(variables []*syntax.Variable, usesReserved bool) error {
	var static, dynamic []*syntax.Variable
	total := uint64(k.DynamicShared)
	for _, v := range variables {
		if v.Space == syntax.Shared && v.Size() == 0 {
			dynamic = append(dynamic, v)
		} else if v.Space == syntax.Shared {
			static = append(static, v)
			total += uint64(min(v.Size(), sharedLimit))
		}
	}
	if total > launch.MaxSharedBytes {
		return fmt.Errorf("%s needs more shared memory than the %d bytes that a block can have", k.Entry.Name, launch.MaxSharedBytes)
	}
	k.staticShared = int(total) - k.DynamicShared
	gap := min((sharedLimit-2*firstShared-total)/uint64(2*len(static)+1), 1024) / 128 * 128
	next := uint64(firstShared)
	if usesReserved {
		// Cooperative groups keep the barriers of tiles wider than a warp there.
		k.addShared(&syntax.Variable{Name: "reserved shared memory", Space: syntax.Shared, Type: syntax.B8}, 0, firstShared)
		k.shared[0].Reserved = true
	} else if len(dynamic) == 0 && k.DynamicShared > 0 {
		// Halide and OpenCL declare no variable for dynamic shared memory, and address it from zero.
		undeclared := &syntax.Variable{Name: "dynamic shared memory", Space: syntax.Shared, Linkage: "extern", Type: syntax.B8}
		next = alignUp(k.addShared(undeclared, 0, uint64(k.DynamicShared)), firstShared) + firstShared
	}
	for _, v := range static {
		next = k.addShared(v, alignUp(next, uint64(min(v.Alignment(), sharedLimit))), uint64(v.Size())) + gap
	}
	// Kernels rely on dynamic shared memory being aligned further than they declare.
	if len(dynamic) > 0 {
		k.addShared(dynamic[0], alignUp(next, 1024), uint64(k.DynamicShared))
	}
	for _, v := range dynamic {
		k.variableOf[v] = k.variableOf[dynamic[0]]
	}
	return nil
}

func (k *Launch) addShared(v *syntax.Variable, address, size uint64) (end uint64) {
	a := &Allocation{Name: v.Name, Space: syntax.Shared, Address: address, Size: size, Variable: v}
	k.shared, k.variableOf[v], k.sharedEnd = append(k.shared, a), a, int(address+size)
	return address + size
}

// fitResidents works out how many clusters a GPU would hold at once.
func (k *Launch) fitResidents() error {
	warps, blocks := k.WarpsPerBlock(), volume(k.Cluster)
	perSM := min(blocksPerSM, warpsPerSM/warps, (launch.MaxSharedBytes+firstShared)/(k.staticShared+k.DynamicShared+firstShared))
	k.maxResident = multiprocessors * perSM / int(blocks)
	k.clusterBytes = blocks * int64(k.sharedEnd+warps*(warpBytes+len(k.Entry.Registers)*rowBytes))
	if k.Cooperative && k.clusters > int64(k.maxResident) {
		return &launch.Error{Field: "grid", Message: fmt.Sprintf(
			"a cooperative launch runs all its blocks at once, and an H100 holds at most %d of this size", k.maxResident*int(blocks))}
	}
	return nil
}

// bind gives the kernel its arguments and the values of its globals.
func (k *Launch) bind(binder *launch.Binder, globals []launch.Global) error {
	binder.Texture = k.addTexture
	for _, global := range globals {
		bytes, err := binder.Bytes(global.Value)
		if err != nil {
			return err
		}
		k.writes = append(k.writes, globalWrite{k.machine.variableNamed(global.Name), bytes})
	}
	arguments, err := binder.Params(k.step)
	next := uint64(firstParam)
	for i, data := range arguments {
		v := k.Entry.Params[i]
		a := &Allocation{Name: v.Name, Space: syntax.Param, Address: next, Size: uint64(len(data)), Variable: v, data: data}
		k.params, k.variableOf[v] = append(k.params, a), a
		next = alignUp(next+a.Size, 256) + 256
	}
	return err
}

// start does what comes before the kernel's first block.
func (k *Launch) start() {
	if k.optix != nil {
		k.optix.buildScene(k.machine)
	}
	for _, t := range k.arrays {
		copy(t.Texels, k.machine.Buffer(t.Buffer).data)
	}
	for _, write := range k.writes {
		if n := copy(write.to.data, write.bytes); n > 0 && write.to.dirty != nil {
			write.to.touch(0, n)
		}
	}
}
