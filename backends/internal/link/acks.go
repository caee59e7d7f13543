package link

import (
	"cmp"
	"sync"
	"time"

	"mqbench/backends"
)

const (
	// AckPeriod is the longest that an acknowledgement waits for later ones to cover it.
	AckPeriod = 10 * time.Millisecond
	// busyAcks in a period, which is 5,000 a second, make a consumer busy.
	busyAcks = 50
)

// Acks joins a busy consumer's cumulative acknowledgements. One that keeps up has only a few messages
// at hand at a time, and the broker would spend as much on its acknowledgements as on its messages.
// A consumer that is not busy acknowledges at once.
type Acks struct {
	// send acknowledges so many deliveries, up to the one last noted.
	send func(n int) error
	most int

	mu    sync.Mutex
	timer *time.Timer
	// pending were noted and not sent. recent were noted since the period began.
	pending, recent int
	began           time.Time
	wasBusy         bool
	err             error
}

// NewAcks keeps most of the prefetch free for deliveries.
func NewAcks(tuning backends.Tuning, send func(n int) error) *Acks {
	return &Acks{send: send, most: min(tuning.AckBatch, tuning.Prefetch/4)}
}

// Add counts n handled deliveries. note records the last of them for send, and never runs beside it.
func (a *Acks) Add(n int, note func()) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if since := time.Since(a.began); since >= AckPeriod {
		a.wasBusy = float64(a.recent) >= busyAcks*float64(since)/float64(AckPeriod)
		a.began, a.recent = time.Now(), 0
	}
	if a.pending+n > a.most {
		a.flush()
	}
	note()
	a.pending, a.recent = a.pending+n, a.recent+n
	if a.pending >= a.most || !a.wasBusy {
		a.flush()
	} else if a.timer == nil {
		a.timer = time.AfterFunc(AckPeriod, a.expire)
	}
	return a.err
}

func (a *Acks) expire() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.timer = nil
	a.flush()
}

// Flush sends what is pending. It returns the first error of any send.
func (a *Acks) Flush() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.flush()
	return a.err
}

func (a *Acks) flush() {
	if a.pending > 0 {
		a.err, a.pending = cmp.Or(a.err, a.send(a.pending)), 0
	}
}
