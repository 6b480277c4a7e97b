package cuda

import (
	"structs"
	"unsafe"
)

// status is a CUresult.
type status int32

// Address is a CUdeviceptr.
type Address uint64

// api holds the driver's entry points. Where a call has several versions, the tag names the one whose
// signature is given. Every call that CUDA 11 lacks or that is deprecated is optional.
type api struct {
	Init             func(flags uint32) status                          `c:"cuInit"`
	DriverGetVersion func(version *int32) status                        `c:"cuDriverGetVersion"`
	GetErrorName     func(code status, name **byte) status              `c:"cuGetErrorName"`
	GetErrorString   func(code status, text **byte) status              `c:"cuGetErrorString"`
	DeviceGetCount   func(count *int32) status                          `c:"cuDeviceGetCount"`
	DeviceGet        func(device *int32, ordinal int32) status          `c:"cuDeviceGet"`
	DeviceGetName    func(name *byte, length, device int32) status      `c:"cuDeviceGetName"`
	DeviceAttribute  func(value *int32, attribute, device int32) status `c:"cuDeviceGetAttribute"`
	PrimaryCtxRetain func(context *uintptr, device int32) status        `c:"cuDevicePrimaryCtxRetain"`
	CtxSetCurrent    func(context uintptr) status                       `c:"cuCtxSetCurrent"`
	CtxSetLimit      func(limit int32, value uintptr) status            `c:"cuCtxSetLimit"`
	CtxSynchronize   func() status                                      `c:"cuCtxSynchronize"`

	MemAlloc   func(address *Address, size uintptr) status       `c:"cuMemAlloc_v2"`
	MemFree    func(address Address) status                      `c:"cuMemFree_v2"`
	MemcpyHtoD func(to Address, from *byte, size uintptr) status `c:"cuMemcpyHtoD_v2"`
	MemcpyDtoH func(to *byte, from Address, size uintptr) status `c:"cuMemcpyDtoH_v2"`

	ModuleLoadDataEx  func(module *uintptr, image string, count uint32, options *int32, values *uintptr) status `c:"cuModuleLoadDataEx"`
	ModuleUnload      func(module uintptr) status                                                               `c:"cuModuleUnload"`
	ModuleGetFunction func(function *uintptr, module uintptr, name string) status                               `c:"cuModuleGetFunction"`
	ModuleGetGlobal   func(address *Address, size *uintptr, module uintptr, name string) status                 `c:"cuModuleGetGlobal_v2"`

	FuncGetAttribute func(value *int32, attribute int32, function uintptr) status                  `c:"cuFuncGetAttribute"`
	FuncSetAttribute func(function uintptr, attribute, value int32) status                         `c:"cuFuncSetAttribute"`
	MaxActiveBlocks  func(blocks *int32, function uintptr, blockSize int32, shared uintptr) status `c:"cuOccupancyMaxActiveBlocksPerMultiprocessor"`

	LaunchKernel            func(function uintptr, gx, gy, gz, bx, by, bz, shared uint32, stream uintptr, params, extra *unsafe.Pointer) status `c:"cuLaunchKernel"`
	LaunchCooperativeKernel func(function uintptr, gx, gy, gz, bx, by, bz, shared uint32, stream uintptr, params *unsafe.Pointer) status        `c:"cuLaunchCooperativeKernel"`
	LaunchKernelEx          func(config *launchConfig, function uintptr, params, extra *unsafe.Pointer) status                                  `c:"cuLaunchKernelEx,optional"`

	EventCreate      func(event *uintptr, flags uint32) status              `c:"cuEventCreate"`
	EventDestroy     func(event uintptr) status                             `c:"cuEventDestroy_v2"`
	EventRecord      func(event, stream uintptr) status                     `c:"cuEventRecord"`
	EventElapsedTime func(milliseconds *float32, start, end uintptr) status `c:"cuEventElapsedTime"`

	TensorMapEncodeTiled  func(tensorMap *byte, dataType int32, rank uint32, base Address, dims, strides *uint64, box, steps *uint32, interleave, swizzle, promotion, fill int32) status                                          `c:"cuTensorMapEncodeTiled,optional"`
	TensorMapEncodeIm2col func(tensorMap *byte, dataType int32, rank uint32, base Address, dims, strides *uint64, lower, upper *int32, channels, pixels uint32, steps *uint32, interleave, swizzle, promotion, fill int32) status `c:"cuTensorMapEncodeIm2col,optional"`

	Array3DCreate    func(array *uintptr, descriptor *arrayDescriptor) status                                              `c:"cuArray3DCreate_v2"`
	ArrayDestroy     func(array uintptr) status                                                                            `c:"cuArrayDestroy"`
	Memcpy3D         func(transfer *memcpy3D) status                                                                       `c:"cuMemcpy3D_v2"`
	TexObjectCreate  func(texture *uint64, resource *resourceDescriptor, sampling *textureDescriptor, view uintptr) status `c:"cuTexObjectCreate"`
	TexObjectDestroy func(texture uint64) status                                                                           `c:"cuTexObjectDestroy"`

	SurfObjectCreate  func(surface *uint64, resource *resourceDescriptor) status   `c:"cuSurfObjectCreate"`
	SurfObjectDestroy func(surface uint64) status                                  `c:"cuSurfObjectDestroy"`
	ModuleGetSurfRef  func(reference *uintptr, module uintptr, name string) status `c:"cuModuleGetSurfRef,optional"`
	SurfRefSetArray   func(reference, array uintptr, flags uint32) status          `c:"cuSurfRefSetArray,optional"`

	ModuleGetTexRef      func(reference *uintptr, module uintptr, name string) status                  `c:"cuModuleGetTexRef,optional"`
	TexRefSetArray       func(reference, array uintptr, flags uint32) status                           `c:"cuTexRefSetArray,optional"`
	TexRefSetAddress     func(offset *uintptr, reference uintptr, texels Address, size uintptr) status `c:"cuTexRefSetAddress_v2,optional"`
	TexRefSetFormat      func(reference uintptr, format, channels int32) status                        `c:"cuTexRefSetFormat,optional"`
	TexRefSetAddressMode func(reference uintptr, dimension int32, mode AddressMode) status             `c:"cuTexRefSetAddressMode,optional"`
	TexRefSetFilterMode  func(reference uintptr, mode int32) status                                    `c:"cuTexRefSetFilterMode,optional"`
	TexRefSetFlags       func(reference uintptr, flags uint32) status                                  `c:"cuTexRefSetFlags,optional"`
}

// The driver's enumerators that we use. The tests hold each against the toolkit's header.
const (
	errorNoDevice = 100

	deviceMultiprocessors = 16
	deviceThreadsPerSM    = 39
	deviceMajor           = 75
	deviceMinor           = 76

	limitStackSize  = 0
	limitPrintfSize = 1

	jitInfoLog      = 3
	jitInfoLogSize  = 4
	jitErrorLog     = 5
	jitErrorLogSize = 6
	jitOptimisation = 7
	jitVerbose      = 12

	functionMaxThreads         = 0
	functionSharedBytes        = 1
	functionLocalBytes         = 3
	functionRegisters          = 4
	functionMaxDynamicShared   = 8
	functionAllowLargeClusters = 14

	attributeCooperative = 2
	attributeCluster     = 4

	memoryDevice   = 2
	memoryArray    = 3
	resourceArray  = 0
	resourceLinear = 2
	arrayLayered   = 1
	arraySurface   = 2

	tensorFillNaN = 1

	filterLinear          = 1
	textureReadAsInteger  = 1
	textureNormalized     = 2
	textureOverrideFormat = 1
)

// launchAttribute is a CUlaunchAttribute whose 64-byte union is seen as 32-bit words.
type launchAttribute struct {
	_     structs.HostLayout
	id    int32
	_     [0]uint64
	value [16]uint32
}

// launchConfig is a CUlaunchConfig.
type launchConfig struct {
	_           structs.HostLayout
	grid, block [3]uint32
	sharedBytes uint32
	stream      uintptr
	attributes  *launchAttribute
	count       uint32
}

// arrayDescriptor is a CUDA_ARRAY3D_DESCRIPTOR.
type arrayDescriptor struct {
	_                    structs.HostLayout
	width, height, depth uintptr
	format               int32
	channels, flags      uint32
}

// copySide is the source or the destination half of a CUDA_MEMCPY3D.
type copySide struct {
	_              structs.HostLayout
	x, y, z, level uintptr
	memoryType     int32
	host           uintptr
	device         Address
	array          uintptr
	_              uintptr
	pitch, height  uintptr
}

// memcpy3D is a CUDA_MEMCPY3D.
type memcpy3D struct {
	_                       structs.HostLayout
	from, to                copySide
	rowBytes, height, depth uintptr
}

// resourceDescriptor is a CUDA_RESOURCE_DESC for an array or for linear memory.
type resourceDescriptor struct {
	_        structs.HostLayout
	kind     int32
	texels   uintptr // the array, or the memory's address
	format   int32
	channels uint32
	bytes    uintptr
	_        [104]byte
	flags    uint32
}

// textureDescriptor is a CUDA_TEXTURE_DESC.
type textureDescriptor struct {
	_           structs.HostLayout
	addressMode [3]AddressMode
	filterMode  int32
	flags       uint32
	_           [5]uint32 // anisotropy and mipmaps
	borderColor [4]float32
	_           [12]int32
}
