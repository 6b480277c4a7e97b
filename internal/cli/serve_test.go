package cli

import (
	"net"
	"strings"
	"testing"
)

func TestServeSaysWhyItCannotStart(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = taken.Close() }()
	for call, want := range map[string]string{
		"inspekt":                               `no file or command "inspekt"`,
		"serve .":                               "not a file",
		"serve -":                               "not a file",
		"serve --addr 9000":                     "HOST:PORT",
		"serve --addr " + taken.Addr().String(): "another address",
	} {
		var output strings.Builder
		if status := Main(strings.Fields(call), nil, &output, &output); status != statusMisuse || !strings.Contains(output.String(), want) {
			t.Errorf("%s: got status %d and %q, want %q", call, status, output.String(), want)
		}
	}
}
