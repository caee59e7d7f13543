package ledger

import (
	"iter"
	"math/bits"
)

const (
	pageShift = 13
	pageBits  = 1 << pageShift
	pageWords = pageBits / 64
)

// set holds sequence numbers in pages of bits. Only a page with gaps takes memory, and a page that
// fills up is reused, so a steady stream allocates nothing but a pointer for each page.
type set struct {
	pages []*page
	spare *page
}

type page struct {
	words [pageWords]uint64
	count int
}

// Neither is ever written to.
var (
	emptyPage = &page{}
	fullPage  = func() *page {
		p := &page{count: pageBits}
		for i := range p.words {
			p.words[i] = ^uint64(0)
		}
		return p
	}()
)

func (s *set) page(seq uint64) *page {
	if i := seq >> pageShift; i < uint64(len(s.pages)) {
		return s.pages[i]
	}
	return emptyPage
}

// word returns the 64 bits that hold seq.
func (s *set) word(seq uint64) uint64 { return s.page(seq).words[seq/64%pageWords] }

func (s *set) has(seq uint64) bool { return s.word(seq)>>(seq%64)&1 == 1 }

// add reports whether seq is new.
func (s *set) add(seq uint64) bool { return s.addBits(seq, 1<<(seq%64)) }

// addBits sets bits of the word that holds seq, and reports whether any is new.
func (s *set) addBits(seq, mask uint64) bool {
	p, index := s.page(seq), seq>>pageShift
	if mask &^= p.words[seq/64%pageWords]; mask == 0 {
		return false
	}
	if p == emptyPage {
		for uint64(len(s.pages)) <= index {
			s.pages = append(s.pages, emptyPage)
		}
		if p, s.spare = s.spare, nil; p == nil {
			p = &page{}
		}
		s.pages[index] = p
	}
	p.words[seq/64%pageWords] |= mask
	if p.count += bits.OnesCount64(mask); p.count == pageBits {
		*p = page{}
		s.pages[index], s.spare = fullPage, p
	}
	return true
}

func (s *set) addRange(first, end uint64) {
	for seq, mask := range masks(first, end) {
		s.addBits(seq, mask)
	}
}

func (s *set) countRange(first, end uint64) int {
	count := 0
	for seq, mask := range masks(first, end) {
		count += bits.OnesCount64(s.word(seq) & mask)
	}
	return count
}

// masks splits a range into the part of it in each word.
func masks(first, end uint64) iter.Seq2[uint64, uint64] {
	return func(yield func(seq, mask uint64) bool) {
		for first < end {
			n := min(end-first, 64-first%64)
			if !yield(first, ^uint64(0)>>(64-n)<<(first%64)) {
				return
			}
			first += n
		}
	}
}

// without yields, in order, the members from first up to end that other lacks.
func (s *set) without(other *set, first, end uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for start := first; start < end; start = (start/pageBits + 1) * pageBits {
			if s.page(start) == emptyPage || other.page(start) == fullPage {
				continue
			}
			for seq, mask := range masks(start, min(end, (start/pageBits+1)*pageBits)) {
				for rest := s.word(seq) &^ other.word(seq) & mask; rest != 0; rest &= rest - 1 {
					if !yield(seq&^63 + uint64(bits.TrailingZeros64(rest))) {
						return
					}
				}
			}
		}
	}
}
