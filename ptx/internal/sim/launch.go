package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/warpglass/warpglass/internal/integer"
	"github.com/warpglass/warpglass/ptx/internal/front/syntax"
	"github.com/warpglass/warpglass/ptx/internal/launch"
	"github.com/warpglass/warpglass/ptx/internal/sim/vector"
)

// Config describes a launch. The caller has checked its sizes against the kernel and the device.
type Config struct {
	Program              *Program
	Entry                *syntax.Function
	Grid, Block, Cluster [3]uint32
	ExplicitCluster      bool
	Cooperative          bool
	DynamicShared        int
	Threads              int64    // in all, if the last block is not full; otherwise zero
	Arguments            [][]byte // each as long as its parameter

	// As the launch starts, Start is called if set, Textures copy their memory anew, and Globals are written.
	Start    func(*Launch)
	Textures []*Texture
	Globals  []Global

	Runtime Runtime  // may be nil
	Caveats []string // what a reader of its results should know
}

// Global is a value that a launch puts over the start of a variable. It also defines an .extern one.
type Global struct {
	Variable *syntax.Variable
	Bytes    []byte
}

// Launch is one grid on a device.
type Launch struct {
	Config
	Index int // among the device's launches

	queue          queue
	sample         Sampler
	entry          *Function
	clusterGrid    [3]uint32
	clusters       int64
	maxResident    int   // clusters
	clusterBytes   int64 // about how much memory one takes
	gridWorkspace  uint64
	shared, params []*Allocation
	variableOf     map[*syntax.Variable]*Allocation // all that it can reach, other than those in frames
	staticShared   int
	sharedEnd      int
	tid            []vector.Threads // by warp
}

// WarpsPerBlock returns the number of warps in each block.
func (k *Launch) WarpsPerBlock() int { return int(volume(k.Block)+WarpSize-1) / WarpSize }

// Variable returns the memory of a variable, or nil if the launch cannot reach it.
func (k *Launch) Variable(v *syntax.Variable) *Allocation { return k.variableOf[v] }

// Enqueue adds a launch, which runs after those before it, and loads the variables that it is the
// first to reach. Snapshots from before it are of no use after.
func (d *Device) Enqueue(config Config) error {
	if config.Program.addresses != d.addresses {
		return errors.New("the module's .address_size differs from that of the device's other modules")
	}
	k := &Launch{Config: config, Index: len(d.launches), entry: config.Program.function(config.Entry), variableOf: map[*syntax.Variable]*Allocation{}}
	if k.Index > 0 { // earlier ones may be forgotten
		k.Index = d.launches[k.Index-1].Index + 1
	}
	for axis := range k.Grid {
		k.clusterGrid[axis] = k.Grid[axis] / k.Cluster[axis]
	}
	k.clusters, k.sample = volume(k.clusterGrid), d.sample
	reached := k.reach()
	k.Caveats = slices.Concat(k.Caveats, k.Program.reachOf(k.Entry).caveats())
	if err := d.loadVariables(k, reached.variables); err != nil {
		return err
	}
	if k.Cooperative {
		workspace := &Allocation{Name: "the grid barrier", Space: syntax.Global, Size: 8}
		if err := d.Allocate(workspace); err != nil {
			return err
		}
		k.gridWorkspace = workspace.Address
	}
	if err := k.layOutShared(reached.variables, reached.reservedShared); err != nil {
		return err
	}
	if err := k.fitResidents(); err != nil {
		return err
	}
	k.layOutParams()
	k.numberThreads()
	d.launches = append(d.launches, k)
	if d.status == Finished {
		d.status = Running
	}
	return nil
}

func (k *Launch) reach() (all reach) {
	roots := []syntax.Node{k.Entry}
	if k.Runtime != nil {
		for _, entry := range k.Runtime.Entries() {
			roots = append(roots, entry)
		}
	}
	for _, global := range k.Globals {
		roots = append(roots, global.Variable)
	}
	seen := map[*syntax.Variable]bool{}
	for _, root := range roots {
		r := k.Program.reachOf(root)
		all.reservedShared = all.reservedShared || r.reservedShared
		for _, v := range r.variables {
			if !seen[v] {
				seen[v], all.variables = true, append(all.variables, v)
			}
		}
	}
	slices.SortStableFunc(all.variables, inSourceOrder)
	return all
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
		next = integer.RoundUp(k.addShared(undeclared, 0, uint64(k.DynamicShared)), firstShared) + firstShared
	}
	for _, v := range static {
		next = k.addShared(v, integer.RoundUp(next, uint64(min(v.Alignment(), sharedLimit))), uint64(v.Size())) + gap
	}
	// Kernels rely on dynamic shared memory being aligned further than they declare.
	for _, v := range dynamic {
		next = integer.RoundUp(next, uint64(min(max(v.Alignment(), 1024), sharedLimit)))
	}
	if len(dynamic) > 0 {
		k.addShared(dynamic[0], next, uint64(k.DynamicShared))
	}
	for _, v := range dynamic {
		k.variableOf[v] = k.variableOf[dynamic[0]]
	}
	return nil
}

func (k *Launch) addShared(v *syntax.Variable, address, size uint64) (end uint64) {
	a := &Allocation{Name: v.Name, Space: syntax.Shared, Address: address, Size: size, Variable: v}
	a.Module = k.Program.Module
	k.shared, k.variableOf[v], k.sharedEnd = append(k.shared, a), a, int(address+size)
	return address + size
}

// fitResidents works out how many clusters a GPU would hold at once.
func (k *Launch) fitResidents() error {
	warps, blocks := k.WarpsPerBlock(), volume(k.Cluster)
	perSM := min(blocksPerSM, warpsPerSM/warps, (launch.MaxSharedBytes+firstShared)/(k.staticShared+k.DynamicShared+firstShared))
	k.maxResident = multiprocessors * perSM / int(blocks)
	k.clusterBytes = blocks * int64(k.sharedEnd+warps*(warpBytes+k.entry.frameBytes))
	if k.Cooperative && k.clusters > int64(k.maxResident) {
		return &launch.Error{Field: "grid", Message: fmt.Sprintf(
			"a cooperative launch runs all its blocks at once, and an H100 holds at most %d of this size", k.maxResident*int(blocks))}
	}
	return nil
}

func (k *Launch) layOutParams() {
	next := uint64(firstParam)
	for i, data := range k.Arguments {
		v := k.Entry.Params[i]
		next = integer.RoundUp(next, uint64(min(v.Alignment(), firstParam)))
		a := &Allocation{Name: v.Name, Space: syntax.Param, Address: next, Size: uint64(len(data)), Variable: v, data: data}
		k.params, k.variableOf[v] = append(k.params, a), a
		next = integer.RoundUp(next+a.Size, 256) + 256
	}
}

func (k *Launch) numberThreads() {
	k.tid = make([]vector.Threads, k.WarpsPerBlock())
	for thread := range volume(k.Block) {
		for axis, at := range Unflatten(thread, k.Block) {
			k.tid[thread/WarpSize].Rows[axis][thread%WarpSize] = at
		}
	}
	for i := 0; vector.Available && i < len(k.tid); i++ {
		k.tid[i].Summarise()
	}
}

// start does what comes before the first block.
func (k *Launch) start() {
	if k.Start != nil {
		k.Start(k)
	}
	for _, t := range k.Textures {
		t.refresh()
	}
	for _, global := range k.Globals {
		k.variableOf[global.Variable].Write(global.Bytes)
	}
}
