-- The verdict, and each segment's size and sentence.
SELECT 'Segments', verdict FROM segmentation
UNION ALL
(SELECT 'Segments', format('{:>5}  {}', stations, sentence) FROM segments ORDER BY stations DESC, sentence)
