package ledger

import (
	"encoding/binary"
	"hash/crc32"
	"time"
)

// IdentityBytes is the length of the identity at the start of every message:
//
//	trial 8 | checksum 4 | producer 4 | sequence 8 | due 8 | lane 4 | class 2 | sender and marker 2
//
// The checksum covers all that follows it, the payload too.
const IdentityBytes = 40

// MaxSender leaves a bit for the marker.
const MaxSender = 1<<15 - 1

const checksummedFrom = 12

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// TrialID tells a trial's messages from all others.
type TrialID uint64

// Identity is what a message says of itself.
type Identity struct {
	Seq uint64
	// Due counts from the start of the trial.
	Due      time.Duration
	Producer uint32
	// Lane is the key or partition within which order is judged.
	Lane  uint32
	Class uint16
	// Sender tells apart two processes that claim one shard. It is at most MaxSender.
	Sender uint16
	// Marker is set on a message that only shows that a path works. It enters no figure.
	Marker bool
}

// Stamp writes the identity over the start of body, which is at least IdentityBytes long.
func (t TrialID) Stamp(body []byte, id *Identity) {
	head := body[:IdentityBytes]
	binary.LittleEndian.PutUint64(head, uint64(t))
	binary.LittleEndian.PutUint32(head[12:], id.Producer)
	binary.LittleEndian.PutUint64(head[16:], id.Seq)
	binary.LittleEndian.PutUint64(head[24:], uint64(id.Due))
	binary.LittleEndian.PutUint32(head[32:], id.Lane)
	binary.LittleEndian.PutUint16(head[36:], id.Class)
	binary.LittleEndian.PutUint16(head[38:], id.Sender<<1)
	if id.Marker {
		head[38] |= 1
	}
	binary.LittleEndian.PutUint32(head[8:], crc32.Checksum(body[checksummedFrom:], castagnoli))
}

// Condition is what reading a message found.
type Condition uint8

// The conditions.
const (
	Intact  Condition = iota
	Corrupt           // this trial's, but changed
	Foreign           // not this trial's
)

// Read fills in id if the message is intact.
func (t TrialID) Read(body []byte, id *Identity) Condition {
	if len(body) < 8 || TrialID(binary.LittleEndian.Uint64(body)) != t {
		return Foreign
	}
	if len(body) < IdentityBytes || binary.LittleEndian.Uint32(body[8:]) != crc32.Checksum(body[checksummedFrom:], castagnoli) {
		return Corrupt
	}
	id.Producer = binary.LittleEndian.Uint32(body[12:])
	id.Seq = binary.LittleEndian.Uint64(body[16:])
	id.Due = time.Duration(binary.LittleEndian.Uint64(body[24:]))
	id.Lane = binary.LittleEndian.Uint32(body[32:])
	id.Class = binary.LittleEndian.Uint16(body[36:])
	id.Sender, id.Marker = binary.LittleEndian.Uint16(body[38:])>>1, body[38]&1 == 1
	return Intact
}
