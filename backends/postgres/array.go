package postgres

import "encoding/binary"

// array is a one-dimensional array parameter in binary form. Its memory is reused.
type array []byte

// begin starts an array of n elements of the given type.
func (a *array) begin(elementType uint32, n int) {
	const dimensions, flags, lowerBound = 1, 0, 1
	*a = (*a)[:0]
	for _, word := range [...]uint32{dimensions, flags, elementType, uint32(n), lowerBound} {
		*a = binary.BigEndian.AppendUint32(*a, word)
	}
}

func (a *array) addNull() { *a = append(*a, 0xff, 0xff, 0xff, 0xff) }

func (a *array) addBytes(value []byte) { *a = append(a.sized(len(value)), value...) }

func (a *array) addText(value string) { *a = append(a.sized(len(value)), value...) }

func (a *array) addInt32(value int) { *a = binary.BigEndian.AppendUint32(a.sized(4), uint32(value)) }

func (a *array) addInt64(value uint64) { *a = binary.BigEndian.AppendUint64(a.sized(8), value) }

func (a array) sized(bytes int) array { return binary.BigEndian.AppendUint32(a, uint32(bytes)) }

func bigint(value uint64) []byte { return binary.BigEndian.AppendUint64(nil, value) }
