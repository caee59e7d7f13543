// Package pace waits: precisely where lateness would enter a figure, and plainly elsewhere.
package pace

import (
	"context"
	"time"
)

// Timer sleeps to within microseconds, without spinning. One goroutine uses it.
type Timer struct {
	alarm  *alarm
	detach func() bool
}

// NewTimer makes a timer that stops sleeping when the context ends.
func NewTimer(ctx context.Context) (*Timer, error) {
	a, err := newAlarm()
	if err != nil {
		return nil, err
	}
	return &Timer{alarm: a, detach: context.AfterFunc(ctx, a.interrupt)}, nil
}

// Sleep reports whether it slept for the whole time.
func (t *Timer) Sleep(d time.Duration) bool { return d <= 0 || t.alarm.wait(d) }

// Close frees the timer.
func (t *Timer) Close() {
	t.detach()
	t.alarm.close()
}

// Sleep waits for about d, and returns the context's cause if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// Until polls until done reports true, and returns the context's cause if that ends first.
func Until(ctx context.Context, done func() bool) error {
	for !done() {
		if err := Sleep(ctx, 5*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}
