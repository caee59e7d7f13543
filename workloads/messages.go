package workloads

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// keptRunes is what an error keeps of each end of a cause that quotes a huge value.
const keptRunes = 300

var (
	urlInText  = regexp.MustCompile(`[A-Za-z][A-Za-z0-9+.-]*://.*`)
	separators = strings.NewReplacer("_", "", "-", "", " ", "")
)

// failAt makes an error that starts with its place. A URL that it quotes loses its credentials.
func failAt(where, format string, args ...any) error {
	cause := []rune(urlInText.ReplaceAllStringFunc(fmt.Sprintf(format, args...), RedactURL))
	if len(cause) > 2*keptRunes {
		cause = slices.Concat(cause[:keptRunes], []rune("..."), cause[len(cause)-keptRunes:])
	}
	return errors.New(urlInText.ReplaceAllStringFunc(where, RedactURL) + ": " + string(cause))
}

// fold makes ack_batch, ack-batch and AckBatch the same key.
func fold(key string) string { return separators.Replace(strings.ToLower(key)) }

// Nearest returns the candidate that takes the fewest edits to reach, counting a dotted one by its
// last part too. There must be at least one.
func Nearest(word string, candidates []string) string {
	word = fold(word)
	word = word[:min(len(word), 100)]
	cost := func(candidate string) int {
		last := candidate[strings.LastIndex(candidate, ".")+1:]
		return min(2*editDistance(word, fold(candidate)), 2*editDistance(word, fold(last))+1)
	}
	return slices.MinFunc(candidates, func(a, b string) int { return cost(a) - cost(b) })
}

// editDistance counts insertions and deletions only, which favours a key that holds the word.
func editDistance(a, b string) int {
	common := make([]int, len(b)+1)
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			next := max(common[j], common[j+1])
			if a[i] == b[j] {
				next = diagonal + 1
			}
			diagonal, common[j+1] = common[j+1], next
		}
	}
	return len(a) + len(b) - 2*common[len(b)]
}
