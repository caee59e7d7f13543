package chart

import "math"

// Downsample turns values at even steps into about limit points at most. It keeps the lowest and
// the highest value of each stretch, so that a spike or an outage of one step survives.
// Value i stands at (i+1)*step. With zeroIsGap, a zero means that there was no value.
func Downsample[T int64 | float64](values []T, step float64, limit int, zeroIsGap bool) []Point {
	stretch := 1
	if len(values) > limit {
		stretch = (2*len(values) + limit - 1) / limit
	}
	points := make([]Point, 0, min(len(values), limit+2))
	add := func(i int) { points = append(points, Point{X: float64(i+1) * step, Y: float64(values[i])}) }
	for start := 0; start < len(values); start += stretch {
		low, high := -1, -1
		for i := start; i < min(start+stretch, len(values)); i++ {
			if zeroIsGap && values[i] == 0 {
				continue
			}
			if low < 0 || values[i] < values[low] {
				low = i
			}
			if high < 0 || values[i] > values[high] {
				high = i
			}
		}
		if low < 0 {
			points = append(points, Point{Y: math.NaN()})
			continue
		}
		add(min(low, high))
		if low != high {
			add(max(low, high))
		}
	}
	return points
}
