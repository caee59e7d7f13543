package summary

import "slices"

// Section is a titled run of tables.
type Section struct {
	ID, Title string
	// Guide says how to read the section.
	Guide  string
	Tables []*Table
}

// Table is what every format lays out in its own way. The first column holds the rows' names.
type Table struct {
	Title, About string
	Columns      []Column
	Blocks       []Block
	// Notes explain the marks in the cells, and the columns that need it.
	Notes []Footnote
	// Folded tables start closed where a format can do that. Minor ones are left out of a terminal too.
	Folded, Minor bool
	// Visual tables repeat figures in order to draw them, and are left out where they cannot be drawn.
	Visual bool
	// Prose tables hold sentences or settings rather than figures.
	Prose bool
	// Matrix tables have a column for each target or fault.
	Matrix bool
}

// Column heads a column.
type Column struct {
	Title string
	// Target is set where the column is about one.
	Target  *Target
	Numeric bool
	// Optional columns give way in a narrow terminal, the last one first.
	Optional bool
}

// Block is a run of rows that may be compared with each other.
type Block struct {
	Title string
	Rows  []Row
}

// Row is a row. With fewer cells than columns, its last cell spans the rest.
type Row struct {
	Name string
	// Target is set where Name is a target's.
	Target *Target
	Cells  []Cell
}

// Cell is a figure or a few words.
type Cell struct {
	Text string
	// Detail is secondary: an interval, or the evidence.
	Detail string
	// Marks are the symbols of the table's footnotes that apply.
	Marks string
	Tone  Tone
	// Value is the figure behind Text, if there is one.
	Value *float64
	// Badge marks a verdict, and Best a winner.
	Badge, Best bool
	// Bar asks for the figure to be drawn too.
	Bar *Bar
	// Trial is the one that has the details.
	Trial *Trial
}

// Bar is a figure with its interval and the trials behind it.
type Bar struct {
	Value, Low, High float64
	Samples          []float64
}

// Tone says whether something is good news.
type Tone string

// The tones. The zero value is neutral.
const (
	Good  Tone = "good"
	Warn  Tone = "warn"
	Bad   Tone = "bad"
	Muted Tone = "muted"
)

// Footnote explains a mark, or without one the table.
type Footnote struct{ Mark, Text string }

// note adds a footnote once, and returns its mark.
func (t *Table) note(note Footnote) string {
	if !slices.Contains(t.Notes, note) {
		t.Notes = append(t.Notes, note)
	}
	return note.Mark
}

// add puts a row in the block of that title, which it starts if need be.
func (t *Table) add(block string, row Row) {
	i := slices.IndexFunc(t.Blocks, func(b Block) bool { return b.Title == block })
	if i < 0 {
		i, t.Blocks = len(t.Blocks), append(t.Blocks, Block{Title: block})
	}
	t.Blocks[i].Rows = append(t.Blocks[i].Rows, row)
}

// add keeps a table unless it is empty.
func (s *Section) add(table *Table) {
	if len(table.Blocks) > 0 {
		s.Tables = append(s.Tables, table)
	}
}

func words(titles ...string) []Column {
	columns := make([]Column, len(titles))
	for i, title := range titles {
		columns[i].Title = title
	}
	return columns
}

func numbers(titles ...string) []Column {
	columns := words(titles...)
	for i := range columns {
		columns[i].Numeric = true
	}
	return columns
}

func optional(columns []Column) []Column {
	for i := range columns {
		columns[i].Optional = true
	}
	return columns
}

func targetRow(target *Target, cells ...Cell) Row {
	return Row{Name: target.Name, Target: target, Cells: cells}
}

func figure(value float64, format func(float64) string) Cell {
	return Cell{Text: format(value), Value: &value}
}

// blank stands where there is no figure.
var blank = Cell{Text: "–", Tone: Muted}

// Heading names a table in a format that has no sections.
func (t *Table) Heading(section Section) string {
	if t.Title == "" {
		return section.Title
	}
	return section.Title + ": " + t.Title
}
