package link

import (
	"net"
	"testing"

	"golang.org/x/net/nettest"
)

func TestASocketIsAnOrdinaryConnection(t *testing.T) {
	listener, err := nettest.NewLocalListener("tcp")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	nettest.TestConn(t, func() (near, far net.Conn, stop func(), err error) {
		if near, err = Socket(t.Context(), "tcp", listener.Addr().String()); err == nil {
			far, err = listener.Accept()
		}
		return near, far, func() { _, _ = near.Close(), far.Close() }, err
	})
}
