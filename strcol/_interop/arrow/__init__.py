"""Operations on Arrow arrays that pyarrow lacks, or gets wrong for some layouts."""
