// Package cuda binds the CUDA driver API. A fault ruins a process's context for good and a kernel
// cannot be interrupted, so it is meant to be used in a process of its own.
package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"unsafe"

	"github.com/warpglass/warpglass/internal/dynlib"
	"github.com/warpglass/warpglass/internal/integer"
)

// LibraryVariable names the environment variable that gives the driver library's path.
const LibraryVariable = "WARPGLASS_CUDA_DRIVER"

// Error is a failed driver call.
type Error struct {
	Doing string // what we asked for
	Name  string // as in CUDA_ERROR_ILLEGAL_ADDRESS
	Text  string // the driver's description
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s (%s)", e.Doing, e.Text, e.Name) }

// Info describes a GPU and its driver.
type Info struct {
	Name            string `json:"name"`
	Arch            string `json:"arch"`   // as in sm_90
	Driver          string `json:"driver"` // the CUDA version that the driver implements
	Multiprocessors int    `json:"multiprocessors"`
	WarpsPerSM      int    `json:"warpsPerSM"`
}

// Device is one GPU. Only the goroutine that opened it may use it.
type Device struct {
	Info
	Unoptimised bool // has Load compile as ptxas -O0 does

	api      api
	handle   int32
	releases []func() status
}

// Open loads the driver and describes one GPU, without making a context on it yet.
func Open(ordinal int) (*Device, error) {
	d := &Device{}
	if err := d.loadDriver(); err != nil {
		return nil, err
	}
	code := d.api.Init(0)
	if code == errorNoDevice {
		return nil, errors.New("the NVIDIA driver is installed but finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES")
	}
	if err := d.check(code, "starting the NVIDIA driver"); err != nil {
		return nil, err
	}
	var count int32
	if err := d.check(d.api.DeviceGetCount(&count), "counting GPUs"); err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= int(count) {
		return nil, fmt.Errorf("there is no GPU %d: the driver finds %d, numbered from 0", ordinal, count)
	}
	return d, d.describe(int32(ordinal))
}

func (d *Device) loadDriver() error {
	name := "libcuda.so.1"
	if runtime.GOOS == "windows" {
		name = "nvcuda.dll"
	}
	library, err := dynlib.Open(cmp.Or(os.Getenv(LibraryVariable), name))
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return errors.New("this build cannot use a GPU; that takes a Linux or Windows build without the nogpu tag")
	case err != nil:
		return fmt.Errorf("no NVIDIA driver was found (%w); install it, or set %s to the path of %s", err, LibraryVariable, name)
	}
	if err := library.Bind(&d.api); err != nil {
		return fmt.Errorf("the NVIDIA driver is too old: %w", err)
	}
	return nil
}

func (d *Device) describe(ordinal int32) error {
	var version, major, minor, multiprocessors, threads int32
	name := make([]byte, 256)
	code := cmp.Or(
		d.api.DeviceGet(&d.handle, ordinal),
		d.api.DriverGetVersion(&version),
		d.api.DeviceGetName(&name[0], int32(len(name)), d.handle),
		d.api.DeviceAttribute(&major, deviceMajor, d.handle),
		d.api.DeviceAttribute(&minor, deviceMinor, d.handle),
		d.api.DeviceAttribute(&multiprocessors, deviceMultiprocessors, d.handle),
		d.api.DeviceAttribute(&threads, deviceThreadsPerSM, d.handle),
	)
	d.Info = Info{
		Name:            dynlib.String(name),
		Arch:            fmt.Sprintf("sm_%d%d", major, minor),
		Driver:          fmt.Sprintf("%d.%d", version/1000, version%1000/10),
		Multiprocessors: int(multiprocessors),
		WarpsPerSM:      int(threads) / 32,
	}
	return d.check(code, "describing the GPU")
}

// Activate makes the GPU's primary context current, and pins the goroutine to the thread that has it.
// printfBytes bounds what a launch can print.
func (d *Device) Activate(printfBytes int) error {
	runtime.LockOSThread()
	var context uintptr
	if err := d.check(d.api.PrimaryCtxRetain(&context, d.handle), "creating a context"); err != nil {
		return err
	}
	code := cmp.Or(d.api.CtxSetCurrent(context), d.api.CtxSetLimit(limitPrintfSize, uintptr(printfBytes)))
	return d.check(code, "preparing the context")
}

// SetStack gives each thread this much stack, for kernels whose need the compiler cannot know.
func (d *Device) SetStack(bytes int) error {
	return d.check(d.api.CtxSetLimit(limitStackSize, uintptr(bytes)), fmt.Sprintf("reserving %d bytes of stack per thread", bytes))
}

// Release frees every module, allocation and texture made so far. Failures are of no interest: they
// only repeat a fault that has been reported.
func (d *Device) Release() {
	for i := len(d.releases) - 1; i >= 0; i-- {
		d.releases[i]()
	}
	d.releases = nil
}

// own checks a call that made something, and has Release undo it.
func (d *Device) own(code status, doing string, release func() status) error {
	if code == 0 {
		d.releases = append(d.releases, release)
	}
	return d.check(code, doing)
}

// Allocate returns device memory that holds a copy of content. It is aligned as asked, and to at least 256 bytes.
func (d *Device) Allocate(content []byte, alignment uint64) (Address, error) {
	const assured = 256
	alignment = max(alignment, assured)
	var address Address
	code := d.api.MemAlloc(&address, uintptr(max(len(content), 1))+uintptr(alignment-assured))
	if err := d.own(code, fmt.Sprintf("allocating %d bytes", len(content)), func() status { return d.api.MemFree(address) }); err != nil {
		return 0, err
	}
	aligned := integer.RoundUp(uint64(address), alignment)
	return Address(aligned), d.Write(Address(aligned), content)
}

// Write copies content to the device.
func (d *Device) Write(to Address, content []byte) error {
	if len(content) == 0 {
		return nil
	}
	return d.check(d.api.MemcpyHtoD(to, &content[0], uintptr(len(content))), "copying to the GPU")
}

// Read copies size bytes from the device.
func (d *Device) Read(from Address, size int) ([]byte, error) {
	content := make([]byte, size)
	if size == 0 {
		return content, nil
	}
	return content, d.check(d.api.MemcpyDtoH(&content[0], from, uintptr(size)), "copying from the GPU")
}

func (d *Device) check(code status, doing string) error {
	if code == 0 {
		return nil
	}
	var name, text *byte
	if d.api.GetErrorName(code, &name) != 0 || d.api.GetErrorString(code, &text) != 0 {
		return &Error{doing, fmt.Sprintf("error %d", code), "the driver has no description"}
	}
	return &Error{doing, staticString(name), staticString(text)}
}

// staticString copies a NUL-terminated string that the driver owns.
func staticString(p *byte) string {
	var text strings.Builder
	for ; p != nil && *p != 0; p = (*byte)(unsafe.Add(unsafe.Pointer(p), 1)) {
		text.WriteByte(*p)
	}
	return text.String()
}
