package buildlog

const (
	serialized = "ptxas makes each wgmma finish before the next starts, so the tensor cores no longer overlap with other work. "
	noMaxNReg  = "ptxas dropped setmaxnreg, so warps keep the registers they were launched with. "
)

// The first match wins, so a narrow pattern stands before a wide one.
var meanings = []meaning{
	// Resources.
	{`More than (\d+) textures used`,
		"The kernel and the functions it calls name more texture references than the $1 slots that a kernel has on this architecture. Every texture that it could reach counts, whether or not a launch reads it.",
		"Declare fewer textures for this target, merge images into a layered texture or an atlas, or read plain data through pointers. From sm_30 on, texture objects (cudaTextureObject_t) need no slots. If you don't need this architecture, drop it from the build."},
	{`More than (\d+) (\w+) used`,
		"The kernel and the functions it calls name more $2 than the $1 that a kernel may have on this architecture.",
		"Use fewer, split the kernel, or pass texture and surface objects as arguments, which need no slots."},
	{`uses too much shared data \((\w+) bytes(?: \+ \w+ bytes system)?, (\w+) max`,
		"The kernel's __shared__ variables take $1 bytes, and a block may declare $2.",
		"Shrink the tiles, or reuse one array for phases that don't overlap. From sm_70 on, dynamic shared memory (extern __shared__) can be larger once cudaFuncAttributeMaxDynamicSharedMemorySize allows it."},
	{`uses too much local data \((\w+) bytes(?: \+ \w+ bytes system)?, (\w+) max`,
		"Each thread's local variables take $1 bytes, and the limit is $2.", "Move the large per-thread arrays to a buffer in global memory."},
	{`uses too much parameter space \((\w+) bytes, (\w+) max`,
		"The kernel's arguments take $1 bytes, and the limit is $2.",
		"Pass large structures by pointer. From CUDA 12.1 on, sm_70 and newer allow 32,764 bytes."},
	{`uses too much data for compiler-generated constants`,
		"The literals that ptxas moved into constant memory overflow their bank.", "Build with -Xptxas --disable-optimizer-constants, or unroll and inline less."},
	{`uses too much (?:global )?const\w* data \((?:bank \d+, )?(\w+) bytes, (\w+) max`,
		"The __constant__ variables take $1 bytes, and their bank holds $2.", "Make the large tables __device__ const, which puts them in global memory behind the read-only cache."},
	{`uses too much`, "The code needs more of a fixed resource than the architecture has.", "Shrink or split what uses it."},
	{`Registers are spilled to local memory`,
		"More values are live at once than fit in the registers allowed, so some go to local memory and come back. The bytes count instructions in the code, not how often they run: a spill in a hot loop matters, and one outside hardly does.",
		"Raise the limit set by -maxrregcount or __launch_bounds__ if occupancy can afford it, unroll less, or compute values closer to where they are used."},
	{`Local memory used for function`,
		"The function has a stack frame in local memory. Besides spills, it holds arrays that are indexed at run time, variables whose address is taken, and arguments of calls.",
		"Index small arrays only by constants (unroll the loops over them), and inline functions that take pointers to locals."},
	{`Stack size for entry function`,
		"The kernel recurses or calls through a pointer, so the tools cannot add up its stack. It gets the default size, and going deeper faults at run time.",
		"Turn the recursion into a loop, or set enough stack with cudaDeviceSetLimit(cudaLimitStackSize, bytes)."},
	{`Memory allocation failure`, "The tool ran out of host memory, usually on a very large inlined function.", "Build fewer files at once, mark large functions __noinline__, or split the file."},

	// Register limits and launch bounds.
	{`Value of .* is out of range`,
		"The launch bounds ask for more threads or blocks than an SM of this architecture holds, so ptxas ignores the request when it chooses a register limit.",
		"Lower the numbers in __launch_bounds__, by __CUDA_ARCH__ if they suit your other targets."},
	{`Overriding global maxrregcount (\d+) with entry-specific value (\d+)`,
		"This kernel's own launch bounds give it $2 registers in place of the $1 of -maxrregcount.", "Nothing, if that is meant. Otherwise change the kernel's __launch_bounds__."},
	{`Overriding maximum register limit`, "An option or directive sets the kernel's register limit.", "If the kernel spills, check that the limit is still wanted."},
	{`Too big maxrregcount`, "-maxrregcount is above what a thread can have here, so it has no effect.", "Lower it or remove it."},
	{`adjusting per thread register count of (\d+) to lower bound of (\d+)`, "The calling convention needs $2 registers, so the limit of $1 was raised.", "Set the limit to at least $2."},
	{`with max regcount of (\d+) calls function .* with regcount of (\d+)`,
		"The kernel is limited to $1 registers, but calls a separately compiled function that uses $2.",
		"Compile the function's file with -maxrregcount=$1, loosen the kernel's launch bounds, or link with -dlto."},
	{`Insufficient registers|register target constraints|Register allocation failed`,
		"One instruction needs more registers at once than the function's limit allows, and spilling cannot help.", "Raise -maxrregcount, loosen __launch_bounds__, or use a smaller matrix shape."},

	// Notes on wgmma and setmaxnreg, numbered C75xx.
	{`serialized due to the presence of Extern calls`, serialized + "The kernel calls a function that is compiled elsewhere.", "Remove printf and assert from the kernel (-DNDEBUG), and build it without -rdc=true."},
	{`serialized due to wgmma pipeline crossing function boundary`, serialized + "A function is called while a wgmma is in flight.", "Mark the callee __forceinline__, or wait for the group before the call. printf and assert are calls too."},
	{`serialized due to insufficient register resources`, serialized + "The accumulators and operands in flight don't fit in the registers.", "Use a smaller tile or fewer groups in flight, or allow more registers through the launch bounds or setmaxnreg."},
	{`serialized due to non wgmma instructions defining input`, serialized + "Another instruction writes a wgmma's input registers while it may be reading them.", "Load the operands before wgmma.fence, or alternate between two sets of registers."},
	{`serialized due to non wgmma instructions reading accumulator`, serialized + "Another instruction reads the accumulators before the wgmma is waited for.", "Move every use of the accumulators after wgmma.wait_group."},
	{`serialized due to non wgmma instructions defining accumulator`, serialized + "Another instruction writes the accumulators while a wgmma is in flight.", "Clear or scale the accumulators before wgmma.fence, or let the first wgmma's scale-d operand clear them."},
	{`serialized due to ill formed pipeline`, serialized + "It cannot pair up the steps of the pipeline.", "On every path, keep the order wgmma.fence, wgmma.mma_async, wgmma.commit_group, wgmma.wait_group."},
	{`serialized due to program dependence`, serialized + "It had to add a fence or a wait in code that the warps may not all reach.", "Write the missing wgmma.fence or wgmma.wait_group yourself, and branch only on values that the whole warpgroup shares."},
	{`instructions are serialized`, serialized, "Keep calls, branches and other uses of its registers out of the stretch from wgmma.fence to wgmma.wait_group."},
	{`is injected in around line`, "Registers of a wgmma are used without the fence or wait that makes that safe, so ptxas added one. It can stall the pipeline.", "Put wgmma.fence and wgmma.wait_group where you want them, before the registers are touched."},
	{`setmaxnreg' ignored to allow debugging`, noMaxNReg + "Debug builds always do.", "Measure a build without -G."},
	{`setmaxnreg' ignored; unable`, noMaxNReg + "It cannot tell how many that is.", "Give the kernel __launch_bounds__ with both numbers, or __maxnreg__."},
	{`setmaxnreg' ignored to maintain minimum`, noMaxNReg + "The count asked for is less than the code needs.", "Ask for more registers in setmaxnreg.dec, or simplify that branch."},
	{`setmaxnreg' ignored`, noMaxNReg + "Code compiled elsewhere may expect all of them.", "Remove printf, assert and other external calls, and build without -rdc=true."},
	{`Potential Performance Loss|\(C75\d\d\)`, "ptxas chose slower code than was asked for, to keep the result correct. The message gives its reason.", "Look at the asynchronous instructions of the function, and at calls and branches between them."},
	{`Advisory: `, "The instruction works here, but NVIDIA expects it to be much slower on some other architectures.", "Use the form or the target that the message names."},

	// Targets and versions.
	{`requires \.target (sm_\w+)`, "The code uses something that first came with $1, and is being built for an older GPU.", "Build for $1 or newer, or put the code behind a test of __CUDA_ARCH__."},
	{`requires PTX ISA (?:\.)?version ([\d.]+)`, "The code uses something that came with PTX $1, and its module declares an older version.", "Use a newer toolkit, or raise .version in PTX that you write or generate."},
	{`Unsupported \.version ([\d.]+); current version is '([\d.]+)'`, "The PTX is version $1, and this assembler or driver reads up to $2.", "Update the driver, make the PTX with an older toolkit, or ship a cubin for this GPU."},
	{`not supported on \.target|cannot be compiled (?:for|to)|does not support \.target|higher than default SM version`,
		"The code and the architecture it is being built for don't go together. Some instructions exist only on targets such as sm_90a or sm_100a, and not on later ones.",
		"Build for the exact target, as in -gencode arch=compute_90a,code=sm_90a, and guard the code for the others."},
	{`not defined for option 'gpu-name'|Unsupported gpu architecture`, "This toolkit does not know the architecture: it is too new for it, or so old that it was removed.", "Choose from nvcc --list-gpu-code, or change toolkit. Triton and some Python packages bring a ptxas of their own."},
	{`architectures are deprecated|architecture is deprecated|Support for offline compilation`, "A later toolkit will no longer build for these architectures. Nothing is wrong yet.", "Drop them from -gencode if you can, or silence this with -Wno-deprecated-gpu-targets."},
	{`without '\.sync'`, "From sm_70 on the lanes of a warp need not run together, so a warp-wide instruction must name the lanes that take part.", "Use the _sync form, such as __shfl_sync, with a mask."},
	{`Double is not supported`, "GPUs before sm_13 have no double precision, so every double is computed as a float.", "Build for sm_13 or newer, or write float and 1.0f throughout."},
	{`double precision computations`, "The code computes with doubles, which most GPUs do far more slowly than floats.", "If that is not meant, look for literals without an f, and for sin where sinf would do."},
	{`deprecated`, "This still works, but a later toolkit may refuse it.", "Change to the replacement that the message or the toolkit's release notes name."},

	// Mistakes in the PTX.
	{`Ptx assembly aborted due to errors`, "This only closes the list of errors.", "Fix the errors before it."},
	{`Arguments mismatch for instruction`, "The operands don't fit the instruction in number, type or size.", `In inline asm, check the constraint letters: "h" is 16 bits, "r" 32, "l" 64, "f" float and "d" double.`},
	{`Unknown symbol|Label expected|Undefined label`, "The name is not declared where it is used.", "Check its spelling and the size of its .reg range. In inline asm, write %% before a special register."},
	{`Parsing error near|Not a name of any known instruction|Unknown modifier`, "The assembler cannot read this. It is a slip in the text, or syntax that is newer than the assembler.", "Look for a missing semicolon or comma just before, and check that the toolkit is new enough for the instruction."},
	{`Missing \.version`, "The input does not start as PTX does.", "Check that the file is PTX, and is neither empty nor cut off."},
	{`Duplicate definition of`, "One name is defined twice in a scope, as when inline asm with a label or a .reg is inlined twice.", "Put braces around the asm text to give it a scope of its own."},
	{`Rounding modifier|Illegal rounding`, "The instruction lacks a rounding modifier that it needs, or has one that it cannot take.", "Use .rn for a floating-point result and .rzi for a conversion to an integer. Exact conversions take none."},
	{`Unexpected instruction types|Illegal modifier|Illegal operand type|State space|cannot be combined`, "The instruction has no form with this mix of types and modifiers.", "Open the PTX in Warpglass, which lists the forms that it has."},

	// Linking.
	{`Unresolved extern`, "The code uses a device function or variable that this file does not define, and by default device code is not linked across files.", "Compile with -rdc=true (CUDA_SEPARABLE_COMPILATION in CMake), or move the definition into a header."},
	{`Undefined reference to`, "No object given to the device linker defines this symbol.", "Compile the file that defines it with -rdc=true for the same architecture and add it to the link. Kernels that launch kernels need -lcudadevrt."},
	{`Multiple definition of`, "Two objects define the same device symbol, usually from a header.", "Mark it inline or static, or define it in one file and declare it extern in the header."},
	{`(?:Size|Prototype) doesn't match`, "Two objects declare one symbol in different ways.", "Make the declarations agree, then rebuild both with the same options."},
	{`Skipping incompatible`, "The device linker passed over a library with no device code that it can use. For system libraries such as pthread that is harmless.", "Nothing, unless an undefined reference follows."},
	{`SM Arch .* not found|arch does not match`, "An object was not built for an architecture that the link asks for.", "Give every compile step and the link step the same -gencode options."},
	{`newer than toolkit|must be recompiled with toolkit|ABI version`, "An object comes from a toolkit that this linker cannot work with.", "Rebuild all device code with one toolkit."},

	// The command line.
	{`Cannot find compiler`, "nvcc needs a host C++ compiler and found none.", "Put it on PATH (on Windows, use a Developer Command Prompt), or name it with -ccbin."},
	{`Unknown option`, "The tool does not know this option.", "Pass options for the host compiler through -Xcompiler, and those for the assembler through -Xptxas."},
	{`incompatible redefinition for option`, "An option is given twice with different values, and the last one counts.", "Remove one of them from the build's flags."},
	{`could not be opened|Could not open`, "A file is missing or cannot be read or written.", "Check the path, and that the temporary folder has room."},
	{`died (?:due to|with)|Internal error|internal compiler error`, "A step of the compiler crashed or was killed. Signal 9 usually means that memory ran out.", "Build fewer files at once. If it still happens, try another toolkit version."},
	{`will be ignored`, "An option or directive has no effect here.", "Remove it, or give it only for the targets that support it."},
}
