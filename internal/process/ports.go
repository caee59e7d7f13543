package process

import (
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
)

const loopback = "127.0.0.1"

// ReservePort picks a free TCP port on loopback that stays free while its server is down. It is
// below the range of outgoing connections, and the UDP port of the same number, held until Close,
// keeps other runs off it.
func ReservePort() (int, io.Closer, error) {
	const lowest, highest = 10000, 32000
	for range 100 {
		port := lowest + rand.IntN(highest-lowest)
		address := net.JoinHostPort(loopback, strconv.Itoa(port))
		reservation, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		if listener, err := net.Listen("tcp", address); err == nil {
			return port, reservation, listener.Close()
		}
		_ = reservation.Close()
	}
	return 0, nil, errors.New("found no free port on " + loopback)
}
