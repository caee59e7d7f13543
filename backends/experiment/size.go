package experiment

import (
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync/atomic"
	"time"

	"mqbench/backends"
)

const (
	smallestSize = 1 << 8
	// The search stops at sizeCeiling, or at externalCeiling on a broker that may be in production.
	sizeCeiling, externalCeiling = 32 << 20, 2 << 20
	// Up to exactSize, the limit is found to the byte, and above it to one part in sizeSteps.
	exactSize, sizeSteps = 2 << 20, 64
	// unconfirmedWait is how long a message that no broker confirmed may take.
	unconfirmedWait = 2 * time.Second
)

// sizeSearch passes ever longer parts of one random body.
type sizeSearch struct {
	*bench
	body []byte
	// intact is the length of the last body that arrived unchanged.
	intact  atomic.Int64
	refusal error
}

// LargestMessage searches for the largest body that arrives unchanged. It loads the broker, so it runs alone.
func LargestMessage(b *bench) Finding {
	ceiling := sizeCeiling
	if b.Target.URL != "" {
		ceiling = externalCeiling
	}
	s := &sizeSearch{bench: b, body: make([]byte, ceiling)}
	_, _ = rand.Read(s.body) // It never fails.
	b.tuning.MessageBytes = ceiling
	b.listen(0, 1, func(a arrival) bool {
		if len(a.body) <= ceiling && a.body == string(s.body[:len(a.body)]) {
			s.intact.Store(int64(len(a.body)))
		}
		return true
	})

	passed, refused := s.search(ceiling)
	refusal := s.refusal
	// A broker that has died refuses every size.
	if b.ctx.Err() == nil && !s.passes(smallestSize/2) {
		b.ok("passing a small message", s.refusal)
	}
	if refused == 0 {
		finding := found(true, "A body of %s arrived unchanged, and the search stops there", size(passed))
		if limit := b.Capabilities.MaxMessageBytes; limit > passed {
			finding.Evidence += ". With these settings the limit should be about " + size(limit)
		}
		finding.Figure = "≥ " + size(passed)
		return finding
	}
	finding := found(passed > 0, "A body of %d bytes arrived unchanged, and one of %d did not (%.250v)", passed, refused, refusal)
	if encoding := b.Capabilities.Encoding; encoding != "" {
		finding.Evidence += ". The broker counts the body as " + encoding + ", so plain text can be longer"
	}
	finding.Figure = size(passed)
	return finding
}

// search returns the largest size that passed and the smallest that did not, or 0 if all did.
func (s *sizeSearch) search(ceiling int) (passed, refused int) {
	try := func(n int) {
		if s.passes(n) {
			passed = n
		} else {
			refused = n
		}
	}
	for refused == 0 && passed < ceiling {
		try(max(2*passed, smallestSize))
	}
	if refused > 0 {
		try(passed + 1) // Limits are often powers of two.
	}
	for refused-passed > 1 && (refused <= exactSize || refused-passed > passed/sizeSteps) {
		try((passed + refused) / 2)
	}
	return passed, refused
}

func (s *sizeSearch) passes(n int) bool {
	if !s.ready() {
		return false
	}
	err := s.offer(backends.Message{Body: s.body[:n]})
	wait := s.Patience
	if s.Target.Durability == backends.None {
		wait = unconfirmedWait + time.Duration(n>>22)*time.Second
	}
	if err == nil && !s.within(wait, func() bool { return s.intact.Load() == int64(n) }) {
		err = errors.New("it was sent without an error, and did not arrive unchanged")
		s.closeProducer() // The broker may have dropped the connection.
	}
	if errors.Is(err, backends.ErrLimit) || errors.Is(err, backends.ErrDenied) {
		s.ok("sending", err)
	}
	if err != nil {
		s.refusal = err
	}
	return err == nil
}

// size rounds down, so that a message of the size shown does pass.
func size(bytes int) string {
	switch {
	case bytes >= 1<<20:
		return strconv.FormatFloat(math.Floor(float64(bytes)/(1<<20)*10)/10, 'f', -1, 64) + " MiB"
	case bytes >= 1<<10:
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d B", bytes)
}
