package main

import (
	"bytes"
	"fmt"

	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

// chart draws the time that each way takes for an unchanged Deployment, on a linear scale.
func (r *results) chart(size string) []byte {
	const width, left, barWidth, top, rowHeight = 760, 250, 330, 56, 28
	bars := []struct{ label, work, way string }{
		{"workloadkit", seenBefore, ways.Ours.Name},
		{"workloadkit, after a restart", afterRestart, ways.Ours.Name},
		{ways.Hash.Name, seenBefore, ways.Hash.Name},
		{ways.TwoFields.Name, seenBefore, ways.TwoFields.Name},
		{ways.AssignSpec.Name, seenBefore, ways.AssignSpec.Name},
		{ways.Apply.Name, seenBefore, ways.Apply.Name},
		{ways.Flux.Name, seenBefore, ways.Flux.Name},
	}
	longest := 0.0
	for _, bar := range bars {
		longest = max(longest, r.cells[row{bar.work, bar.way}][size].median())
	}

	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#1f2328">`+"\n",
		width, top+rowHeight*len(bars)+8)
	svg.WriteString(`<rect width="100%" height="100%" fill="#ffffff"/>` + "\n")
	fmt.Fprintf(&svg, `<text x="16" y="30" font-size="15" font-weight="bold">Time to reconcile one unchanged %s Deployment</text>`+"\n", size)
	for i, bar := range bars {
		c, y, color := r.cells[row{bar.work, bar.way}][size], top+i*rowHeight, "#8c959f"
		if bar.way == ways.Ours.Name {
			color = "#0969da"
		}
		length := max(1, barWidth*c.median()/longest)
		requests := []string{"no request", "1 request", "2 requests"}[min(c.requests/c.calls, 2)]
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", left-8, y+13, bar.label)
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.1f" height="18" fill="%s"/>`+"\n", left, y, length, color)
		fmt.Fprintf(&svg, `<text x="%.1f" y="%d">%.0f µs, %s</text>`+"\n", left+length+8, y+13, c.median()/1000, requests)
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
