package ledger

import (
	"bufio"
	"compress/gzip"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"reflect"
)

// A saved ledger is one gzip stream: a head, then each account's sets, page by page.
type head struct {
	Label    string
	Layout   Layout
	Accounts []accountHead
}

type accountHead struct {
	Counts Counts
	Sender uint16
	Mixed  bool
	// Pages holds the kind of each page of each set. Only a partial page's bits follow the head.
	Pages [][]pageKind
}

type pageKind uint8

const (
	empty pageKind = iota
	full
	partial
)

// sets lists what was confirmed, what is unknown, and what each subscription has had.
func (a *account) sets() []*set {
	sets := []*set{&a.confirmed, &a.unknown}
	for i := range a.streams {
		sets = append(sets, &a.streams[i].settled)
	}
	return sets
}

// Save writes a shard's ledger under a label, for Join.
func (l *Ledger) Save(w io.Writer, label string) error {
	h := head{Label: label, Layout: l.layout}
	h.Layout.Sender = 0
	var partials []*page
	for i := range l.accounts {
		a := &l.accounts[i]
		a.mu.Lock()
		defer a.mu.Unlock()
		saved := accountHead{Counts: a.counts, Sender: a.sender, Mixed: a.mixed}
		for _, s := range a.sets() {
			kinds := make([]pageKind, len(s.pages))
			for j, p := range s.pages {
				if p == fullPage {
					kinds[j] = full
				} else if p != emptyPage {
					kinds[j], partials = partial, append(partials, p)
				}
			}
			saved.Pages = append(saved.Pages, kinds)
		}
		h.Accounts = append(h.Accounts, saved)
	}
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // The level is valid.
	err := gob.NewEncoder(zipped).Encode(h)
	for i := 0; err == nil && i < len(partials); i++ {
		err = binary.Write(zipped, binary.LittleEndian, partials[i].words[:])
	}
	return errors.Join(err, zipped.Close())
}

// Join adds a shard's saved ledger to l, which starts as a zero Ledger. A message that two shards
// received becomes one delivery and one duplicate. After an error, l may hold a part of it.
func (l *Ledger) Join(r io.Reader, label string) error {
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	// With a buffer of its own, the decoder would read past the head.
	in := bufio.NewReader(zipped)
	var h head
	if err := gob.NewDecoder(in).Decode(&h); err != nil {
		return err
	}
	if l.accounts == nil {
		l.open(h.Layout)
	}
	if h.Label != label || !reflect.DeepEqual(h.Layout, l.layout) || len(h.Accounts) != len(l.accounts) {
		return errors.New("it belongs to another trial")
	}
	for i, saved := range h.Accounts {
		if err := l.accounts[i].join(saved, in); err != nil {
			return err
		}
	}
	_, err = io.Copy(io.Discard, in) // The checksum comes last.
	return err
}

func (a *account) join(saved accountHead, in io.Reader) error {
	sets := a.sets()
	if len(saved.Pages) != len(sets) {
		return fmt.Errorf("an account has %d sets, not %d", len(saved.Pages), len(sets))
	}
	var again int64
	var read page
	for i, kinds := range saved.Pages {
		for index, kind := range kinds {
			from := &read
			switch kind {
			case empty:
				continue
			case full:
				from = fullPage
			default:
				if err := binary.Read(in, binary.LittleEndian, read.words[:]); err != nil {
					return err
				}
			}
			if shared := sets[i].addPage(index, from); i >= len(sets)-len(a.streams) {
				again += shared
			}
		}
	}
	if again > 0 {
		saved.Counts.DeliveredBytes -= again * (saved.Counts.DeliveredBytes / max(saved.Counts.Delivered, 1))
		saved.Counts.Delivered -= again
		saved.Counts.Duplicated += again
	}
	a.counts.add(saved.Counts)
	a.mixed = a.mixed || saved.Mixed
	a.sentBy(saved.Sender)
	return nil
}

// addPage returns how many of the page's members the set already had.
func (s *set) addPage(index int, from *page) (shared int64) {
	for i, word := range &from.words {
		seq := uint64(index)*pageBits + uint64(i)*64
		shared += int64(bits.OnesCount64(s.word(seq) & word))
		s.addBits(seq, word)
	}
	return shared
}

// sentBy notes a process that has sent in this producer's name.
func (a *account) sentBy(sender uint16) {
	if sender != 0 {
		a.mixed, a.sender = a.mixed || a.sender != 0 && a.sender != sender, sender
	}
}

// Standing is what is known of one producer.
type Standing struct {
	Delivered int64
	// Shard runs the producer, and Repeated says that more than one process did.
	Shard    int
	Repeated bool
}

// Standings has an entry for each producer of a shared layout.
func (l *Ledger) Standings() []Standing {
	standings := make([]Standing, len(l.accounts))
	for i := range l.accounts {
		a := &l.accounts[i]
		a.mu.Lock()
		standings[i] = Standing{Delivered: a.counts.Delivered, Shard: l.layout.Shards[i], Repeated: a.mixed}
		a.mu.Unlock()
	}
	return standings
}
