package occupancy

import (
	"fmt"
	"strconv"
	"strings"
)

// Arch is what one streaming multiprocessor (SM) of an architecture has to share out.
type Arch struct {
	Name string `json:"name"`
	// GPUs names the generation and some well-known cards.
	GPUs   string `json:"gpus"`
	Warps  int    `json:"warps"`
	Blocks int    `json:"blocks"`
	// Registers is the size of the register file, which is split evenly among the Partitions.
	Registers          int `json:"registers"`
	Partitions         int `json:"partitions"`
	RegistersPerBlock  int `json:"registersPerBlock"`
	RegistersPerThread int `json:"registersPerThread"`
	// RegisterUnit is the multiple in which a warp gets registers.
	RegisterUnit int `json:"registerUnit"`
	// Shared is the most bytes that the SM can set aside as shared memory.
	Shared         int `json:"shared"`
	SharedPerBlock int `json:"sharedPerBlock"`
	SharedUnit     int `json:"sharedUnit"`
	// SharedReserved is what the driver takes for each block.
	SharedReserved int `json:"sharedReserved"`
	// Barriers is 0 where they never limit occupancy.
	Barriers int `json:"barriers"`
}

const (
	kb = 1024

	warpSize = 32
	// MaxBlock is the most threads that a block can have.
	MaxBlock = 1024
	// staticShared is the most shared memory that a kernel gets without asking the driver for more.
	staticShared = 48 * kb
)

var models = []struct {
	sm                                int
	gpus                              string
	warps, blocks, sharedKB, barriers int
}{
	{20, "Fermi: Tesla C2050, GTX 580", 48, 8, 48, 0},
	{21, "Fermi: GTX 460, GTX 560", 48, 8, 48, 0},
	{30, "Kepler: GTX 680, Tesla K10", 64, 16, 48, 0},
	{32, "Kepler: Jetson TK1", 64, 16, 48, 0},
	{35, "Kepler: Tesla K20, K40", 64, 16, 48, 0},
	{37, "Kepler: Tesla K80", 64, 16, 112, 0},
	{50, "Maxwell: GTX 750", 64, 32, 64, 0},
	{52, "Maxwell: GTX 980, Tesla M40", 64, 32, 96, 0},
	{53, "Maxwell: Jetson Nano, TX1", 64, 32, 64, 0},
	{60, "Pascal: P100", 64, 32, 64, 0},
	{61, "Pascal: GTX 1080, P40", 64, 32, 96, 0},
	{62, "Pascal: Jetson TX2", 64, 32, 64, 0},
	{70, "Volta: V100", 64, 32, 96, 0},
	{72, "Volta: Jetson Xavier", 64, 32, 96, 0},
	{75, "Turing: T4, RTX 2080", 32, 16, 64, 0},
	{80, "Ampere: A100", 64, 32, 164, 0},
	{86, "Ampere: RTX 3090, A10", 48, 16, 100, 0},
	{87, "Ampere: Jetson Orin", 48, 16, 164, 0},
	{88, "Ampere", 48, 16, 100, 0},
	{89, "Ada: RTX 4090, L4, L40", 48, 24, 100, 0},
	{90, "Hopper: H100, H200", 64, 32, 228, 64},
	{100, "Blackwell: B200", 64, 32, 228, 64},
	{101, "Blackwell: Jetson Thor, before CUDA 13", 48, 24, 228, 24},
	{103, "Blackwell: B300", 64, 32, 228, 64},
	{110, "Blackwell: Jetson Thor", 48, 24, 228, 24},
	{120, "Blackwell: RTX 5090", 48, 24, 100, 24},
	{121, "Blackwell: DGX Spark", 48, 24, 100, 24},
}

// Archs returns every known architecture, oldest first.
func Archs() []Arch {
	archs := make([]Arch, len(models))
	for i := range models {
		archs[i] = model(i)
	}
	return archs
}

func model(i int) Arch {
	m := models[i]
	a := Arch{
		Name: fmt.Sprintf("sm_%d", m.sm), GPUs: m.gpus, Warps: m.warps, Blocks: m.blocks, Barriers: m.barriers,
		Registers: 64 * kb, Partitions: 4, RegistersPerBlock: 64 * kb, RegistersPerThread: 255, RegisterUnit: 256,
		Shared: m.sharedKB * kb, SharedPerBlock: staticShared, SharedUnit: 256,
	}
	switch m.sm {
	case 20, 21:
		a.Registers, a.Partitions, a.RegistersPerBlock, a.RegistersPerThread = 32*kb, 2, 32*kb, 63
		a.RegisterUnit, a.SharedUnit = 64, 128
	case 30:
		a.RegistersPerThread = 63
	case 32, 53, 62:
		a.RegistersPerBlock = 32 * kb
	case 37:
		a.Registers = 128 * kb
	case 60:
		a.Partitions = 2
	}
	if m.sm >= 80 {
		a.SharedUnit, a.SharedReserved = 128, kb
	}
	if m.sm >= 70 {
		a.SharedPerBlock = a.Shared - a.SharedReserved
	}
	return a
}

// Find returns the architecture that a name such as sm_90, sm_90a, compute_90, 9.0 or 90 stands for.
func Find(name string) (Arch, error) {
	number := strings.ToLower(strings.TrimSpace(name))
	for _, prefix := range []string{"sm", "compute", "_"} {
		number = strings.TrimPrefix(number, prefix)
	}
	number = strings.Replace(strings.TrimRight(number, "af"), ".", "", 1)
	for i, m := range models {
		if strconv.Itoa(m.sm) == number {
			return model(i), nil
		}
	}
	known := make([]string, len(models))
	for i, m := range models {
		known[i] = fmt.Sprintf("sm_%d", m.sm)
	}
	return Arch{}, fmt.Errorf("unknown architecture %q; choose one of %s", name, strings.Join(known, ", "))
}
