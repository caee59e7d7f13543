//go:build !linux || race

package link

import "net"

func direct(conn net.Conn) (net.Conn, error) { return conn, nil }
