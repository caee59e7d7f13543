package experiment

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"mqbench/backends"
)

// TextAcrossProtocols sends text by one protocol and reads it by another.
func TextAcrossProtocols(b *bench) Finding {
	return b.cross(backends.Letter{Body: []byte(unicodeText), ContentType: backends.TextType, Headers: sampleHeaders})
}

// BytesAcrossProtocols does the same with every byte value.
func BytesAcrossProtocols(b *bench) Finding {
	return b.cross(backends.Letter{Body: everyByte(), ContentType: backends.BytesType, Headers: sampleHeaders})
}

// cross finds partly where the body arrives, and its type or headers do not.
func (b *bench) cross(sent backends.Letter) Finding {
	var bridges []backends.Bridge
	if bridger, able := b.Broker.(backends.Bridger); able && b.ready() {
		bridges = bridger.Bridges(b.queue, b.Cluster)
	}
	if len(bridges) == 0 {
		b.abandon(errors.New("the adapter knows no second protocol"))
	}
	outcome, parts := Yes, []string{}
	for _, bridge := range bridges {
		way := bridge.From + " to " + bridge.To
		ctx, cancel := context.WithTimeout(b.ctx, 2*b.Patience)
		got, err := bridge.Carry(ctx, sent)
		if cancel(); !b.ok(way, err) {
			break
		}
		sameBody, sameHeaders := bytes.Equal(got.Body, sent.Body), len(missing(got.Headers)) == 0
		if !sameBody {
			outcome = No
		} else if outcome == Yes && (!sameHeaders || got.ContentType != sent.ContentType) {
			outcome = Partly
		}
		state := map[bool]string{true: "unchanged", false: "changed"}
		parts = append(parts, fmt.Sprintf("%s: %s arrived as %s, body %s, headers %s",
			way, sent.ContentType, cmp.Or(got.Class, got.ContentType, "no type"), state[sameBody], state[sameHeaders]))
	}
	return Finding{Outcome: outcome, Evidence: strings.Join(parts, ". ")}
}
