package link

import (
	"context"
	"net"
)

// Socket opens the connection that lies under every client.
func Socket(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return direct(conn)
}
