package kafka

import (
	"encoding/binary"
	"errors"
)

var errMalformed = errors.New("malformed answer from Kafka")

// cursor reads the protocol's types in place. Past the end it gives zeros and sets short.
type cursor struct {
	rest  []byte
	short bool
}

// take returns the next n bytes. A negative n is the protocol's null.
func (c *cursor) take(n int) []byte {
	if n > len(c.rest) {
		c.rest, c.short = nil, true
		return nil
	}
	if n < 0 {
		return nil
	}
	taken := c.rest[:n:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) fixed(size int) (n int64) {
	for _, b := range c.take(size) {
		n = n<<8 | int64(b)
	}
	return n
}

func (c *cursor) int16() int16 { return int16(c.fixed(2)) }
func (c *cursor) int32() int32 { return int32(c.fixed(4)) }
func (c *cursor) int64() int64 { return c.fixed(8) }

func (c *cursor) uvarint() int {
	n, size := binary.Uvarint(c.rest)
	if size <= 0 {
		c.rest, c.short = nil, true
		return 0
	}
	c.rest = c.rest[size:]
	return int(n)
}

func (c *cursor) varint() int {
	n := c.uvarint()
	return n>>1 ^ -(n & 1)
}

// more counts down the entries of an array, and stops early at the end of the data.
func (c *cursor) more(left *int) bool {
	*left--
	return *left >= 0 && !c.short
}

func (c *cursor) err() error {
	if c.short {
		return errMalformed
	}
	return nil
}
