package ledger

// order keeps the highest sequence number seen in each lane, with the current lane out of the map.
type order struct {
	lane    uint32
	highest uint64
	others  map[uint32]uint64
}

// late reports whether a later message of the lane came before this one.
func (o *order) late(lane uint32, seq uint64) bool {
	if lane != o.lane {
		if o.others == nil {
			o.others = map[uint32]uint64{}
		}
		o.others[o.lane] = o.highest
		o.lane, o.highest = lane, o.others[lane]
	}
	o.highest = max(o.highest, seq)
	return seq < o.highest
}
