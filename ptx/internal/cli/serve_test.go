package cli

import (
	"net"
	"testing"
)

func TestServeSaysWhyItCannotStart(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = taken.Close() }()
	for arguments, want := range map[string]string{
		"inspekt":                               `no file or command "inspekt"`,
		"serve .":                               "not a file",
		"serve -":                               "not a file",
		"serve --addr 9000":                     "HOST:PORT",
		"serve --addr " + taken.Addr().String(): "another address",
	} {
		call("", arguments).want(t, statusMisuse, want)
	}
}
