// Package tablequeue holds what the queues that are SQL tables have in common.
package tablequeue

import (
	"encoding/json"
	"fmt"
	"strings"

	"mqbench/backends"
)

// Features lists what plain SQL gives a table queue.
func Features() map[backends.Feature]backends.Support {
	by := func(how string) backends.Support { return backends.By("by the schema: " + how) }
	return map[backends.Feature]backends.Support{
		backends.FanOut:         by("the insert writes a row for each subscription"),
		backends.ExactRouting:   by("the insert writes a row for each binding that matches"),
		backends.PatternRouting: by("the insert matches bindings with LIKE"),
		backends.Priority:       by("an indexed priority column"),
		backends.Retry:          by("a refusal ends the row's lease"),
		backends.DeadLetter:     by("a column counts refusals, and the last one moves the row"),
		backends.Expiry:         by("an expires_at column; consumers skip and delete old rows"),
		backends.Replay:         by("acknowledged rows go to an archive table"),
		backends.Deduplication:  by("a table of the IDs seen, written in the insert's transaction"),
		backends.Headers:        by("a JSON column"),
	}
}

// Layout is the data of an SQL template: a queue, and the subscription that a consumer reads.
type Layout struct {
	backends.Queue
	Subscription int
}

// Table returns the quoted name of the queue's table, or with a suffix that of a companion.
func (l Layout) Table(suffix ...string) string {
	return quote(l.Name+strings.Join(suffix, ""), `"`)
}

// Shared reports whether the table holds the rows of several subscriptions.
func (l Layout) Shared() bool { return len(l.Subscriptions) > 1 || l.Routed() || l.MaxDeliveries > 0 }

// Expires reports whether the subscription's rows expire. Dead letters do not.
func (l Layout) Expires() bool { return l.Expiry > 0 && l.Subscription != backends.DeadLetters }

// Bindings returns a common table expression with a row for each subscription.
func (l Layout) Bindings() string {
	rows := make([]string, len(l.Subscriptions))
	for i, s := range l.Subscriptions {
		pattern := quote(strings.ReplaceAll(s.Binding, "*", "%"), "'")
		rows[i] = fmt.Sprintf("(%d, %s, %d)", i, pattern, strings.Count(s.Binding, "."))
	}
	return "bindings (subscription, pattern, dots) as (values " + strings.Join(rows, ", ") + ")"
}

// Matches returns the condition that a row of Bindings takes the route. With the number of dots
// fixed, a % stands for one word.
func (Layout) Matches(route string) string {
	return fmt.Sprintf("%[1]s like pattern and length(%[1]s) - length(replace(%[1]s, '.', '')) = dots", route)
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

// MaxRequestBytes bounds the memory of one insert or claim.
const MaxRequestBytes = 8 << 20

// ClaimRows returns the most rows that one claim takes.
func ClaimRows(tuning backends.Tuning) int {
	return max(1, min(tuning.Prefetch, MaxRequestBytes/max(1, tuning.MessageBytes)))
}

// EncodeHeaders returns the headers as a JSON array of pairs, or nil if there are none.
func EncodeHeaders(headers []backends.Header) []byte {
	if len(headers) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(headers) // Strings always encode.
	return encoded
}

// DecodeHeaders reverses EncodeHeaders.
func DecodeHeaders(encoded []byte) ([]backends.Header, error) {
	if len(encoded) == 0 {
		return nil, nil
	}
	var headers []backends.Header
	if err := json.Unmarshal(encoded, &headers); err != nil {
		return nil, fmt.Errorf("reading a row's headers: %w", err)
	}
	return headers, nil
}

// Statement fills in one of the templates that source defines.
func Statement(source, name string, data any) string {
	return strings.TrimSpace(backends.Render(source+`{{template "`+name+`" .}}`, data))
}

// Confirm settles a committed batch. unroutable holds, in order, the places of the messages that no
// binding matched.
func Confirm(sink backends.Sink, batch []backends.Message, unroutable []int) {
	next := 0
	for _, place := range unroutable {
		backends.SettleAll(sink, batch[next:place], nil)
		sink.Settle(batch[place].Seq, 1, backends.ErrUnroutable)
		next = place + 1
	}
	backends.SettleAll(sink, batch[next:], nil)
}
