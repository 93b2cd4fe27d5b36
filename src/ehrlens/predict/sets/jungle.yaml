# Jungle Chess, two pieces, raw endgames: van Rijn and Vis (OpenML). A draw counts as no, as in TabLLM.
file: jungle.arff
question: Does white win this endgame of jungle chess?
target: class
positive: w
columns:
  white_piece0_strength: strength of the white piece
  white_piece0_file: file of the white piece
  white_piece0_rank: rank of the white piece
  black_piece0_strength: strength of the black piece
  black_piece0_file: file of the black piece
  black_piece0_rank: rank of the black piece
