package workloads

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// isScalar reports whether the type is written as one word or number.
func isScalar(t reflect.Type) bool {
	return t == reflect.TypeFor[Rate]() || t == reflect.TypeFor[Limit]() ||
		!slices.Contains([]reflect.Kind{reflect.Struct, reflect.Map, reflect.Slice, reflect.Pointer}, t.Kind())
}

// parseScalar reads text into a value whose type isScalar.
func parseScalar(text string, v reflect.Value) (err error) {
	switch target := v.Addr().Interface().(type) {
	case *time.Duration:
		*target, err = ParseDuration(text)
	case *Size:
		*target, err = ParseSize(text)
	case *Rate:
		*target, err = ParseRate(text)
	case *Limit:
		*target, err = ParseLimit(text)
	case *bool:
		*target = slices.Contains([]string{"true", "yes", "on"}, plain(text))
		if !*target && !slices.Contains([]string{"false", "no", "off"}, plain(text)) {
			err = fmt.Errorf("%q is not true or false", text)
		}
	case *float64:
		*target, err = parseShare(text)
	case *uint64:
		if *target, err = strconv.ParseUint(text, 10, 64); err != nil {
			var n int64
			n, err = parseWhole(text)
			*target = uint64(n)
		}
	case *int, *int64:
		var n int64
		n, err = parseWhole(text)
		v.SetInt(n)
	default:
		v.SetString(text)
	}
	return err
}

func parseWhole(text string) (int64, error) {
	number, err := parseNumber(text)
	if err == nil && number != math.Trunc(number) {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	if number > 1<<53 {
		return 0, fmt.Errorf("%q is too large", text)
	}
	return int64(number), err
}

// parseShare reads a number, or 25% for 0.25.
func parseShare(text string) (float64, error) {
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		number, err := parseNumber(percent)
		return number / 100, err
	}
	return parseNumber(text)
}

func formatScalar(v reflect.Value) string {
	switch value := v.Interface().(type) {
	case time.Duration:
		return formatDuration(value)
	case float64:
		return formatNumber(value)
	}
	return fmt.Sprint(v.Interface())
}
