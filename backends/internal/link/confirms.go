package link

import "mqbench/backends"

// Confirms gathers the outcomes of single messages into ranges for a sink. Its user calls Flush
// before it waits for more.
type Confirms struct {
	Sink  backends.Sink
	first uint64
	n     int
}

// Add takes one message's outcome.
func (c *Confirms) Add(seq uint64, outcome error) {
	if outcome != nil || seq != c.first+uint64(c.n) {
		c.Flush()
		c.first = seq
	}
	if outcome != nil {
		c.Sink.Settle(seq, 1, outcome)
		return
	}
	c.n++
}

// Flush reports what has been gathered.
func (c *Confirms) Flush() {
	if c.n > 0 {
		c.Sink.Settle(c.first, c.n, nil)
		c.n = 0
	}
}
