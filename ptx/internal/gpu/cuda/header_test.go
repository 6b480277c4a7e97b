package cuda

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unsafe"

	"github.com/warpglass/warpglass/internal/dynlib"
	"github.com/warpglass/warpglass/internal/testkit/standin"
)

// inToolkit returns the first file of the installed toolkit that matches one of the patterns.
func inToolkit(t *testing.T, patterns ...string) string {
	root := filepath.Dir(filepath.Dir(standin.Tool(t, "nvcc")))
	for _, pattern := range patterns {
		if matches, _ := filepath.Glob(filepath.Join(root, pattern)); len(matches) > 0 {
			return matches[0]
		}
	}
	standin.Missing(t, patterns[0])
	return ""
}

// shapes spells a C function's type as the sizes of its parameters and of what they point to.
const shapes = `
#include <cstddef>
#include <type_traits>
#include <cuda.h>
template <class T> constexpr size_t pointee() {
	if constexpr (requires { sizeof(*T{}); }) return sizeof(*T{}); else return 0;
}
template <class... P> constexpr bool takes(CUresult (*)(P...), const size_t (&sizes)[sizeof...(P) + 1][2]) {
	size_t actual[][2] = {{sizeof(P), pointee<P>()}..., {0, 0}};
	for (size_t i = 0; i < sizeof...(P); i++)
		if (actual[i][0] != sizes[i][0] || (sizes[i][1] > 1 && actual[i][1] != sizes[i][1])) return false;
	return sizes[sizeof...(P)][0] == 0 && (sizeof...(P) == 0 || sizes[sizeof...(P) - 1][0] != 0);
}
`

func signatureClaims() (claims []string) {
	for field := range reflect.TypeFor[api]().Fields() {
		sizes := ""
		for parameter := range field.Type.Ins() {
			switch parameter.Kind() {
			case reflect.String:
				sizes += "{8, 1}, "
			case reflect.Pointer:
				sizes += fmt.Sprintf("{8, %d}, ", parameter.Elem().Size())
			default:
				sizes += fmt.Sprintf("{%d, 0}, ", parameter.Size())
			}
		}
		claims = append(claims, fmt.Sprintf("takes(%s, {%s{0, 0}})", strings.TrimSuffix(field.Tag.Get("c"), ",optional"), sizes))
	}
	return claims
}

func layoutClaims() (claims []string) {
	for _, layout := range []struct {
		ours   reflect.Type
		theirs string
		fields string // ours:theirs
	}{
		{reflect.TypeFor[launchAttribute](), "CUlaunchAttribute", "id:id value:value.clusterDim.x value:value.cooperative"},
		{reflect.TypeFor[launchConfig](), "CUlaunchConfig", "grid:gridDimX block:blockDimX sharedBytes:sharedMemBytes stream:hStream attributes:attrs count:numAttrs"},
		{reflect.TypeFor[arrayDescriptor](), "CUDA_ARRAY3D_DESCRIPTOR", "width:Width height:Height depth:Depth format:Format channels:NumChannels flags:Flags"},
		{reflect.TypeFor[memcpy3D](), "CUDA_MEMCPY3D", "from.memoryType:srcMemoryType from.device:srcDevice from.pitch:srcPitch from.height:srcHeight " +
			"to.memoryType:dstMemoryType to.array:dstArray rowBytes:WidthInBytes height:Height depth:Depth"},
		{reflect.TypeFor[resourceDescriptor](), "CUDA_RESOURCE_DESC", "kind:resType texels:res.array.hArray texels:res.linear.devPtr format:res.linear.format " +
			"channels:res.linear.numChannels bytes:res.linear.sizeInBytes flags:flags"},
		{reflect.TypeFor[textureDescriptor](), "CUDA_TEXTURE_DESC", "addressMode:addressMode filterMode:filterMode flags:flags borderColor:borderColor"},
	} {
		claims = append(claims, fmt.Sprintf("sizeof(%s) == %d", layout.theirs, layout.ours.Size()))
		for pair := range strings.FieldsSeq(layout.fields) {
			ours, theirs, _ := strings.Cut(pair, ":")
			offset, within := uintptr(0), layout.ours
			for name := range strings.SplitSeq(ours, ".") {
				field, _ := within.FieldByName(name)
				offset, within = offset+field.Offset, field.Type
			}
			claims = append(claims, fmt.Sprintf("offsetof(%s, %s) == %d", layout.theirs, theirs, offset))
		}
	}
	return claims
}

func constantClaims() (claims []string) {
	constants := map[string]int32{
		"CUDA_ERROR_NO_DEVICE": errorNoDevice, "sizeof(CUtensorMap)": tensorMapBytes,
		"CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT": deviceMultiprocessors, "CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR": deviceThreadsPerSM,
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": deviceMajor, "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": deviceMinor,
		"CU_LIMIT_STACK_SIZE": limitStackSize, "CU_LIMIT_PRINTF_FIFO_SIZE": limitPrintfSize,
		"CU_JIT_INFO_LOG_BUFFER": jitInfoLog, "CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES": jitInfoLogSize, "CU_JIT_LOG_VERBOSE": jitVerbose,
		"CU_JIT_ERROR_LOG_BUFFER": jitErrorLog, "CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES": jitErrorLogSize, "CU_JIT_OPTIMIZATION_LEVEL": jitOptimisation,
		"CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK": functionMaxThreads, "CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES": functionSharedBytes,
		"CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES": functionLocalBytes, "CU_FUNC_ATTRIBUTE_NUM_REGS": functionRegisters,
		"CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES":     functionMaxDynamicShared,
		"CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED": functionAllowLargeClusters,
		"CU_LAUNCH_ATTRIBUTE_COOPERATIVE":                     attributeCooperative, "CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION": attributeCluster,
		"CUDA_ARRAY3D_LAYERED": arrayLayered, "CUDA_ARRAY3D_SURFACE_LDST": arraySurface, "CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA": tensorFillNaN,
		"CU_MEMORYTYPE_DEVICE": memoryDevice, "CU_MEMORYTYPE_ARRAY": memoryArray,
		"CU_RESOURCE_TYPE_ARRAY": resourceArray, "CU_RESOURCE_TYPE_LINEAR": resourceLinear, "CU_TR_FILTER_MODE_LINEAR": filterLinear,
		"CU_TRSF_READ_AS_INTEGER": textureReadAsInteger, "CU_TRSF_NORMALIZED_COORDINATES": textureNormalized, "CU_TRSA_OVERRIDE_FORMAT": textureOverrideFormat,
		"CU_TR_ADDRESS_MODE_WRAP": int32(Wrap), "CU_TR_ADDRESS_MODE_CLAMP": int32(Clamp),
		"CU_TR_ADDRESS_MODE_MIRROR": int32(Mirror), "CU_TR_ADDRESS_MODE_BORDER": int32(Border),
		"CU_AD_FORMAT_HALF": arrayFormats["f16"].code, "CU_AD_FORMAT_FLOAT": arrayFormats["f32"].code,
		"CU_TENSOR_MAP_SWIZZLE_NONE": swizzles[0], "CU_TENSOR_MAP_SWIZZLE_32B": swizzles[32],
		"CU_TENSOR_MAP_SWIZZLE_64B": swizzles[64], "CU_TENSOR_MAP_SWIZZLE_128B": swizzles[128],
	}
	for _, bits := range []string{"8", "16", "32"} {
		constants["CU_AD_FORMAT_UNSIGNED_INT"+bits] = arrayFormats["u"+bits].code
		constants["CU_AD_FORMAT_SIGNED_INT"+bits] = arrayFormats["s"+bits].code
	}
	for name, code := range tensorTypes {
		if name != "s8" && name != "s16" {
			constants["CU_TENSOR_MAP_DATA_TYPE_"+strings.NewReplacer("u", "UINT", "s", "INT", "bf", "BFLOAT", "f", "FLOAT").Replace(name)] = code
		}
	}
	for name, value := range constants {
		claims = append(claims, fmt.Sprintf("%s == %d", name, value))
	}
	return claims
}

func TestBindingAgreesWithTheToolkitHeader(t *testing.T) {
	if unsafe.Sizeof(uintptr(0)) != 8 {
		t.Skip("the driver is 64-bit only")
	}
	header := inToolkit(t, "include/cuda.h", "targets/*/include/cuda.h")
	source := shapes
	for _, claims := range [][]string{signatureClaims(), layoutClaims(), constantClaims()} {
		for _, claim := range claims {
			source += fmt.Sprintf("static_assert(%s, %[1]q);\n", claim)
		}
	}
	compiler := exec.Command(standin.Tool(t, "c++"), "-std=c++20", "-fsyntax-only", "-w", "-I", filepath.Dir(header), "-x", "c++", "-")
	compiler.Stdin = strings.NewReader(source)
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

func TestEverySymbolIsInTheToolkitStub(t *testing.T) {
	if !dynlib.Supported {
		t.Skip("this build loads no libraries")
	}
	t.Setenv(LibraryVariable, inToolkit(t, "lib*/stubs/libcuda.so", "targets/*/lib/stubs/libcuda.so"))
	var device Device
	if err := device.loadDriver(); err != nil {
		t.Fatal(err)
	}
	for field, function := range reflect.ValueOf(device.api).Fields() {
		if function.IsNil() {
			t.Errorf("the driver exports no %s", field.Tag.Get("c"))
		}
	}
}
