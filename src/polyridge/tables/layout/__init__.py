"""Where the table is among the lines of a text file or the rows of a sheet.

The lines are cut into blocks of like shape, the best block is the table, and the nearest names
above it are its header. These are the rules that decide it, apart from what the user or the
file's format declares. A value is a number, a date or a time.

Lines (`dialect`, `shapes`)
 1. Blank lines, ruled lines and comments count for nothing.
 2. If no other line has a digit, the lines with # are no comments.
 3. In a first column of text, #12 and #ff0000 are labels.
 4. A line is wide if it fills most of the columns, or all but a blank corner.
 5. A wide line is a row if it has values, and no words, in the columns of values.
 6. A setting, or text that does not fit the columns, is a remark.
 7. A first line such as `Trial 7` is a title, and not a label and a value.

Blocks (`shapes`, `blocks`)
 8. A run of lines of one width has the shape of most of them. The commonest shape goes first.
 9. Three values in a row, among any number of words, make a column of values.
10. Words all among the values make a column of labels.
11. A line of words with a label like the rows' is a row.
12. Faulty rows next to a block belong to it.
13. New text ends a block if it is names, follows a blank line or has several lines.
14. A repeat of a line above the block is not new.
15. Nor is a title, if there is one right under the names.
16. A title ends a block if the rows start over after it.

The choice (`finding`)
17. The table is the block with most values, counted in up to two columns.
18. A list of settings, or a lone row without names, counts for little.
19. A few values amid a column of text are no block.
20. With no block, the table is one of text, named by its first wide line or by the user's names.

The header (`header`)
21. It is the nearest wide line of words above the block, or else the nearest such comment.
22. A setting or a sentence is not names.
23. Nor is one of a list of pairs of words.
24. Known units and format codes belong to the names above them.
25. So does a line that repeats itself.
26. A label such as `Data:` before the names is not one of them.
27. Failing these, text right above the rows is names, even with numbers or of the wrong width.
28. So is a first row of 0, 1, 2, as pandas writes it.
29. So is one of rising whole numbers, such as years, far from their columns.

Totals (`body`)
30. `Total`, `Mean` and the like are no data in a column of values.
31. Nor are they at the end of a column of text.
32. Under one of those, nor are `n`, `SE` and the like.
33. A label that comes again in its column is data.
34. So is `Max` or `Min`, if a value above lies beyond it.

The separator (`separator`), among those that find the best block
35. It gives most rows of one width, with values and no other separator in their cells.
36. Names that agree with the rows add to its merit.
37. Mere text, whole or split at spaces, comes last.
38. A tie goes to the highest names that agree, or else to the separator that is tried first.

Cells (`columns`, `body`)
39. First columns that are filled only once for each of several even groups hold for the group.
40. Words beyond a last column of values are a remark on their row.
"""
