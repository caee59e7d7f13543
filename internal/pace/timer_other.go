//go:build !linux

package pace

import "time"

type alarm struct{ interrupted chan struct{} }

func newAlarm() (*alarm, error) { return &alarm{interrupted: make(chan struct{})}, nil }

func (a *alarm) wait(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-a.interrupted:
		return false
	}
}

func (a *alarm) interrupt() { close(a.interrupted) }

func (a *alarm) close() {}
